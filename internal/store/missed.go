package store

import (
	"context"

	"billet/internal/units"
)

const (
	// MissedDays is for how many days, its own included, a row of missed keys is kept.
	MissedDays = 7
	// MaxMissedRows is the most rows of a day that are read. Each start of a redirector adds one.
	MaxMissedRows = 500
)

// Misses has the visits to each of some unknown keys, which are named as by link.Ref.String.
type Misses map[string]int64

// MissWriter is for redirectors.
type MissWriter interface {
	// PutMisses overwrites one writer's row of a day.
	PutMisses(ctx context.Context, day units.Day, writer int64, m Misses) error
}

// MissReader is for creators.
type MissReader interface {
	// MissesOn returns each writer's row of a day, in no order.
	MissesOn(ctx context.Context, day units.Day) ([]Misses, error)
}
