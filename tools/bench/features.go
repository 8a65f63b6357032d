package main

import (
	"slices"

	"billet/internal/link"
)

const channel, item = "poster", "ABC-123"

// withFiveRules has the two that can match come last, so that every visitor is tried against at least four.
func withFiveRules(l *link.Link) {
	l.Rules = []link.Rule{
		{If: link.Condition{Countries: []string{"DE", "AT", "NL"}}, URL: l.URL + "&edition=de"},
		{If: link.Condition{Languages: []string{"fr", "es"}}, URL: l.URL + "&edition=fr"},
		{If: link.Condition{Query: map[string]string{"beta": "1"}, After: link.Now()}, URL: l.URL + "&edition=beta"},
		{If: link.Condition{Systems: []string{"ios"}}, URL: l.URL + "&edition=ios"},
		{If: link.Condition{Systems: []string{"android"}, Devices: []string{"mobile"}}, URL: l.URL + "&edition=android"},
	}
}

func withSplit(l *link.Link) {
	l.Split = []link.Variant{{URL: l.URL + "&variant=a", Weight: 1}, {URL: l.URL + "&variant=b", Weight: 1}}
}

func withCard(l *link.Link) {
	l.Card = link.Card{Title: "A headline of ordinary length", ImageURL: "https://www.example.com/card.png"}
}

func withClickID(l *link.Link) { l.TrackConversions = true }

func withChannel(l *link.Link) { l.Key = link.WithChannel(l.Key, channel) }

const placeholders = "{path}{query.item}"

func withPlaceholders(l *link.Link) { l.URL, l.Placeholders = l.URL+"&item="+placeholders, true }

// changed returns a copy of the links with a change made to each.
func changed(links []link.Link, change func(*link.Link)) []link.Link {
	links = slices.Clone(links)
	for i := range links {
		change(&links[i])
	}
	return links
}

// features compares a redirect that uses each feature with a plain one. All count clicks.
func (b *bench) features() error {
	const linksOfEach = 2000
	cases := []struct {
		name    string
		target  float64
		feature func(*link.Link)
		filling string // what a visit adds to the key, for a placeholder
	}{
		{"five rules", 1.15, withFiveRules, ""},
		{"a split", 1.15, withSplit, ""},
		{"a card", 1.15, withCard, ""},
		{"a click id", 1.2, withClickID, ""},
		{"a channel", 1.15, withChannel, ""},
		{"a placeholder from the query", 1.15, withPlaceholders, "?item=" + item},
		// A path could be a longer key, which the redirector looks for once a second.
		{"a placeholder from the path", 0, withPlaceholders, "/" + item},
	}
	groups := slices.Collect(slices.Chunk(sampleLinks((len(cases)+1)*linksOfEach), linksOfEach))
	plainLinks := groups[len(cases)]
	all := slices.Clone(plainLinks)
	for i, c := range cases {
		groups[i] = changed(groups[i], c.feature)
		all = append(all, groups[i]...)
	}
	set, err := b.storeInKeyspace("features", all)
	if err != nil {
		return err
	}
	// With no flush in any round, neither side is charged for rows.
	plain, err := b.loadedRedirector(b.Binary, linkSet{set.cfg, plainLinks}, "--click-flush", "1h")
	if err != nil {
		return err
	}
	defer plain.Kill()
	for i, c := range cases {
		visits := changed(groups[i], func(l *link.Link) { l.Key += c.filling })
		ours, err := b.loadedRedirector(b.Binary, linkSet{set.cfg, visits}, "--click-flush", "1h")
		if err != nil {
			return err
		}
		err = b.compareRedirectors(result{name: "CPU a redirect with " + c.name, against: "a plain link", target: c.target}, ours, plain)
		ours.Kill()
		if err != nil {
			return err
		}
	}
	return nil
}
