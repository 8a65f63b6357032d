package auth

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"billet/creator/admission"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/store"
)

// Owners are names that are in use, grouped by how they read in lower case. Owners
// are told apart exactly, so Shop would see none of the links of shop.
type Owners map[string][]string

// ownersOf returns the owners of tokens, and the two that need none.
func ownersOf(tokens []account.Token) Owners {
	owners := Owners{}
	owners.Add(FirstAdmin().Owner)
	owners.Add(Public().Owner)
	for _, token := range tokens {
		owners.Add(token.Owner)
	}
	return owners
}

// Add notes that a name is in use.
func (o Owners) Add(owner string) {
	if spellings := o[foldOwner(owner)]; !slices.Contains(spellings, owner) {
		o[foldOwner(owner)] = append(spellings, owner)
	}
}

// Has reports whether exactly this name is in use.
func (o Owners) Has(owner string) bool { return slices.Contains(o[foldOwner(owner)], owner) }

// LookAlike returns the name in use that a new owner was probably meant to be.
func (o Owners) LookAlike(owner string) (other string, found bool) {
	spellings := o[foldOwner(owner)]
	if len(spellings) == 0 || o.Has(owner) {
		return "", false
	}
	return spellings[0], true
}

// CheckSpelling refuses a name that was probably meant to be another, which is in use.
func (o Owners) CheckSpelling(field, owner string) error {
	if other, found := o.LookAlike(owner); found {
		return link.Refuse(link.Invalid, field, "%q differs only by case from the owner %q, and would not see its links; write it the same way, or choose another name", owner, other)
	}
	return nil
}

// OwnerDirectory knows the owners for whom someone can act: those of tokens, and those of --oidc-map.
type OwnerDirectory struct {
	Store  store.RecordReader
	Groups GroupMap
}

// InUse returns them.
func (d OwnerDirectory) InUse(ctx context.Context) (Owners, error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	tokens, err := store.Tokens.All(ctx, d.Store)
	return d.inUseWith(tokens), err
}

func (d OwnerDirectory) inUseWith(tokens []account.Token) Owners {
	owners := ownersOf(tokens)
	for _, g := range d.Groups {
		owners.Add(g.Owner)
	}
	return owners
}

// CheckSpellings is CheckSpelling against the owners in use.
func (d OwnerDirectory) CheckSpellings(ctx context.Context, field string, owners ...string) error {
	inUse, err := d.InUse(ctx)
	for _, owner := range owners {
		err = cmp.Or(err, inUse.CheckSpelling(field, strings.TrimSpace(owner)))
	}
	return err
}

// WarnOfLookAlikes logs each owner in --oidc-map that differs only by case from another owner.
// A refusal to start would stop a Billet that has been running with such a pair.
func (d OwnerDirectory) WarnOfLookAlikes(ctx context.Context, log *slog.Logger) error {
	if len(d.Groups) == 0 {
		return nil
	}
	inUse, err := d.InUse(ctx)
	for _, g := range d.Groups {
		if spellings := inUse[foldOwner(g.Owner)]; len(spellings) > 1 {
			log.Warn("an owner in --oidc-map differs only by case from another, and neither sees the other's links", "owners", spellings)
			delete(inUse, foldOwner(g.Owner))
		}
	}
	return err
}

func foldOwner(owner string) string { return strings.ToLower(norm.NFC.String(owner)) }
