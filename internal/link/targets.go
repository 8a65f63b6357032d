package link

import (
	"errors"
	"fmt"
	"slices"
)

// This file reaches every URL of a link: its own, and those of its options. Checks,
// blocks and search all go through it, so that none of them can miss one.

// Targets returns each URL to which the link can send a visitor. Its own comes first.
func (s Settings) Targets() []string {
	targets := []string{s.URL}
	if s.Rules == nil && s.Split == nil && s.ExpiredURL == "" {
		return targets
	}
	_, _ = s.MapTargets(func(target string) (string, error) { // which returns no error
		if !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
		return target, nil
	})
	return targets
}

// MapTargets returns s with each URL replaced by what convert makes of it. A refusal
// gets that URL's place as its field, such as rules[2].url.
func (s Settings) MapTargets(convert func(target string) (string, error)) (Settings, error) {
	var firstErr error
	replace := func(target *string, place string) {
		if firstErr != nil {
			return
		}
		*target, firstErr = convert(*target)
		if refusal, ok := errors.AsType[*Error](firstErr); ok {
			refusal.Field = place
		}
	}
	replaceInSplit := func(split *[]Variant, place string) {
		*split = slices.Clone(*split)
		for i := range *split {
			replace(&(*split)[i].URL, fmt.Sprintf("%s[%d].url", place, i))
		}
	}

	replace(&s.URL, "url")
	s.Rules = slices.Clone(s.Rules)
	for i := range s.Rules {
		if s.Rules[i].URL != "" {
			replace(&s.Rules[i].URL, fmt.Sprintf("rules[%d].url", i))
		}
		replaceInSplit(&s.Rules[i].Split, fmt.Sprintf("rules[%d].split", i))
	}
	replaceInSplit(&s.Split, "split")
	if s.ExpiredURL != "" {
		replace(&s.ExpiredURL, "expired_url")
	}
	return s, firstErr
}
