package auth

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"billet/internal/link"
)

// Owners are names that are in use, grouped by how they read in lower case. Owners
// are told apart exactly, so Shop would see none of the links of shop.
type Owners map[string][]string

// OwnersOf returns the owners of tokens, and the two that need none.
func OwnersOf(tokens []link.Token) Owners {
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

func foldOwner(owner string) string { return strings.ToLower(norm.NFC.String(owner)) }
