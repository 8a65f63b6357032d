package main

import (
	"errors"
	"fmt"
	"slices"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/cassandra"
)

// feeds compares a redirector that holds the most entries with one that holds none.
func (b *bench) feeds() error {
	links := sampleLinks(2000)
	withFeed, feedErr := b.storeInKeyspace("feed", links)
	without, plainErr := b.storeInKeyspace("no_feed", links)
	if err := errors.Join(feedErr, plainErr); err != nil {
		return err
	}
	if err := b.storeLargestFeed(withFeed.cfg); err != nil {
		return err
	}
	r := result{name: "CPU a redirect with a million feed entries", against: "no feed", target: 1.03}
	_, err := b.compareContenders(r, contender{b.Binary, withFeed}, contender{b.Binary, without}, "--click-flush", "1h")
	return err
}

// storeLargestFeed stores URLs that each have a host of their own, which takes the most memory.
func (b *bench) storeLargestFeed(cfg cassandra.Config) error {
	var hashes link.FeedHashes
	for i := range link.MaxFeedEntries {
		entry, mark := link.FeedEntry(fmt.Sprintf("bad-%d.example", i), "/page")
		hashes = append(hashes, entry, mark)
	}
	slices.Sort(hashes)
	s, err := b.openStore(cfg)
	if err != nil {
		return err
	}
	feed := link.BlockFeed{
		ID: "largest", Action: link.FeedWarns, Current: link.FeedVersion{Number: 1, Entries: link.MaxFeedEntries, Hashes: len(hashes)},
	}
	if err = store.WriteFeed(b.ctx, s, feed.ID, feed.Current.Number, hashes); err == nil {
		_, err = store.BlockFeeds.Add(b.ctx, s, feed)
	}
	return errors.Join(err, s.Close())
}
