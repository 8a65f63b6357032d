package links

import (
	"context"
	"errors"
	"slices"
	"time"

	"billet/internal/link"
	"billet/internal/password"
)

// maxPasswordsInBatch keeps a batch's hashing to some seconds.
const maxPasswordsInBatch = 100

// withPasswordHashed returns p with its Password, if it has one, among its Values.
func (s *Services) withPasswordHashed(ctx context.Context, p Patch, purpose ...string) (_ Patch, err error) {
	if p.Password != nil {
		p.Fields = append(slices.Clip(p.Fields), "password_hash")
		p.Values.PasswordHash, err = s.hashPassword(ctx, *p.Password, purpose...)
	}
	return p, err
}

func editPurpose(l link.Link) []string { return []string{"edit", string(l.ID[:])} }

// WouldKeepPassword reports whether an edit that gives l this password, or with "" none, would change nothing.
func (e *Editor) WouldKeepPassword(ctx context.Context, l link.Link, plain string) (bool, error) {
	hash, err := e.hashPassword(ctx, plain, editPurpose(l)...)
	return hash == l.PasswordHash, err
}

// hashPassword returns "" for no password.
//
// The salt is made from what the password is for, and not at random. A repeat of a request
// then has the same hash, and so the same digest, as reuse and retries need. A digest of
// the password itself would be stored too, and would be quick to guess from.
func (s *Services) hashPassword(ctx context.Context, plain string, purpose ...string) (hash string, err error) {
	if plain == "" {
		return "", nil
	}
	if err := link.CheckLength("password", plain, password.MaxLength); err != nil {
		return "", err
	}
	err = s.Hasher.InTurn(ctx, func() { hash = password.Hash(plain, link.DigestOf(purpose...)) })
	if errors.Is(err, password.ErrBusy) {
		return "", &link.Error{Code: link.Overloaded, Message: "too many passwords are being set at once, and this one was not", RetryAfter: time.Second}
	}
	return hash, err
}
