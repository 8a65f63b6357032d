package creator

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"

	"billet/internal/link"
	"billet/internal/store"
)

const (
	maxPathPrefixBytes = 1000
	maxReasonLength    = 500
)

// AddBlock refuses new links to a host, or to a path on it, and stops those that
// exist. It reports whether the block is new.
func (s *Service) AddBlock(ctx context.Context, caller link.Token, host, pathPrefix, reason string) (block link.Block, added bool, err error) {
	if err := MayAdminister(caller); err != nil {
		return block, false, err
	}
	fresh, err := checkBlock(link.Block{Host: host, PathPrefix: pathPrefix, Reason: reason, CreatedBy: caller.ID, CreatedAt: link.Now()})
	if err != nil {
		return block, false, err
	}
	err = s.write(ctx, caller, func(ctx context.Context) (err error) {
		if block, err = absent(store.Blocks.Get(ctx, s.store, fresh.Name())); err != nil {
			return err
		}
		if added = block.Host == ""; added {
			if _, blocks := s.rules().Counts(); blocks >= link.MaxBlocks {
				return link.Refuse(link.OverLimit, "host", "the limit of %d blocks is reached", link.MaxBlocks)
			}
			if block, err = store.Blocks.Add(ctx, s.store, fresh); err != nil {
				return err
			}
			s.auditBlock(ctx, caller, blockAdded, block)
		}
		return s.announceRule(ctx, link.AboutBlock, block.Name())
	})
	return block, added, err
}

func checkBlock(b link.Block) (_ link.Block, err error) {
	if b.Host, err = link.CheckHost("host", b.Host); err != nil {
		return b, err
	}
	if b.PathPrefix, err = checkPathPrefix(b.PathPrefix); err != nil {
		return b, err
	}
	return b, link.CheckLength("reason", b.Reason, maxReasonLength)
}

// checkPathPrefix writes a prefix as stored targets write their paths.
func checkPathPrefix(prefix string) (string, error) {
	if strings.Contains(prefix, "#") {
		return "", link.Refuse(link.Invalid, "path_prefix", "cannot hold a fragment, which no server sees")
	}
	target, err := link.Schemes{}.Target("https://host/" + strings.TrimPrefix(strings.TrimSpace(prefix), "/"))
	path := link.Split(target).Path
	if err != nil || len(path) > maxPathPrefixBytes {
		return "", link.Refuse(link.OverLimit, "path_prefix", "the limit is %d bytes once percent-encoded", maxPathPrefixBytes)
	}
	if path == "/" && strings.Trim(prefix, "/ ") != "" {
		return "", link.Refuse(link.Invalid, "path_prefix", "reads as /; to block the whole host, leave it out")
	}
	if path == "/" {
		return "", nil
	}
	return path, nil
}

// Blocks lists the blocks by host and path.
func (s *Service) Blocks(ctx context.Context, caller link.Token) ([]link.Block, error) {
	if err := MayAdminister(caller); err != nil {
		return nil, err
	}
	blocks, err := store.Blocks.All(ctx, s.store)
	slices.SortFunc(blocks, func(a, b link.Block) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.PathPrefix, b.PathPrefix))
	})
	return blocks, err
}

// RemoveBlock lets the links that a block stopped redirect again.
func (s *Service) RemoveBlock(ctx context.Context, caller link.Token, id string) error {
	if err := MayAdminister(caller); err != nil {
		return err
	}
	return s.write(ctx, caller, func(ctx context.Context) error {
		block, err := absent(store.Blocks.Get(ctx, s.store, id))
		if err != nil {
			return err
		}
		if block.Host == "" {
			return cmp.Or(s.announceRule(ctx, link.AboutBlock, id), error(link.Refuse(link.NotFound, "", "there is no such block")))
		}
		if err := store.Blocks.Delete(ctx, s.store, id); err != nil {
			return err
		}
		s.auditBlock(ctx, caller, blockRemoved, block)
		return s.announceRule(ctx, link.AboutBlock, id)
	})
}

func (s *Service) auditBlock(ctx context.Context, caller link.Token, what action, b link.Block) {
	s.audit(ctx, caller, what, slog.String("block", b.Name()), slog.String("host", b.Host),
		slog.String("path_prefix", b.PathPrefix), slog.String("reason", b.Reason))
}
