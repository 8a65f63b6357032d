package auth

import (
	"context"
	"time"

	"billet/creator/admission"
	"billet/internal/store"
)

// IssuedAt is when the caller's token was made. It is zero for the first admin's, which is not stored.
func (a *Authenticator) IssuedAt(ctx context.Context, caller Principal) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	token, err := store.ZeroIfNotFound(store.Tokens.Get(ctx, a.store, caller.ID))
	return token.CreatedAt, err
}
