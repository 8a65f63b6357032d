package web

import (
	"testing"

	"billet/internal/clicks"
)

func TestOneKnownCountryShowsThatThereIsASource(t *testing.T) {
	unknown, other, norway := clicks.Share{Name: clicks.Unknown}, clicks.Share{Name: clicks.Other}, clicks.Share{Name: "NO"}
	for _, shares := range [][]clicks.Share{nil, {other}, {norway}, {unknown, norway, other}} {
		if areAllUnknown(shares) {
			t.Errorf("%v is taken to lack a source", shares)
		}
	}
	if !areAllUnknown([]clicks.Share{unknown, other}) {
		t.Error("clicks that cannot be broken down hide that there is no source")
	}
}
