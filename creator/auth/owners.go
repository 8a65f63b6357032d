package auth

import (
	"cmp"
	"context"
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

// OwnersOf returns the owners of tokens, and the two that need none.
func OwnersOf(tokens []account.Token) Owners {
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

// LookAlike returns the name in use that a new owner was probably meant to be.
func (o Owners) LookAlike(owner string) (other string, found bool) {
	spellings := o[foldOwner(owner)]
	if len(spellings) == 0 || slices.Contains(spellings, owner) {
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

// CheckSpellings is CheckSpelling against the owners of all stored tokens.
func CheckSpellings(ctx context.Context, s store.RecordReader, field string, owners ...string) error {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	tokens, err := store.Tokens.All(ctx, s)
	inUse := OwnersOf(tokens)
	for _, owner := range owners {
		err = cmp.Or(err, inUse.CheckSpelling(field, strings.TrimSpace(owner)))
	}
	return err
}

func foldOwner(owner string) string { return strings.ToLower(norm.NFC.String(owner)) }
