package creator

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
)

// Pass is a kind of signed note that names a token. Nothing is stored for one,
// so it works on every creator, and ends when its token does.
type Pass string

// The kinds.
const (
	// Session is what a signed-in browser holds.
	Session Pass = "session"
	// Invitation can be traded for a Session. It is short-lived, since it is printed.
	Invitation Pass = "invitation"
)

// Life is how long a pass lasts.
func (p Pass) Life() time.Duration {
	if p == Invitation {
		return 15 * time.Minute
	}
	return 14 * 24 * time.Hour
}

// Issue makes a pass for a caller who was authenticated.
func (s *Service) Issue(kind Pass, caller link.Token) string {
	return s.sign(kind, caller, time.Now().Add(kind.Life()).Unix())
}

// sign covers --admin-token, so that changing it ends every pass. It is also the
// one secret that is not in the store, which a redirector may read.
func (s *Service) sign(kind Pass, token link.Token, expires int64) string {
	claims := fmt.Sprintf("%s.%d", token.ID, expires)
	mac := hmac.New(sha256.New, s.passKey[:])
	fmt.Fprintf(mac, "%s.%s.%x.%x", kind, claims, token.Hash, hashToken(s.cfg.AdminToken))
	return claims + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}

// Redeem says whose pass this is.
func (s *Service) Redeem(ctx context.Context, kind Pass, pass string) (token link.Token, err error) {
	id, rest, _ := strings.Cut(pass, ".")
	seconds, _, _ := strings.Cut(rest, ".")
	expires, _ := strconv.ParseInt(seconds, 10, 64) // 0, and so expired, if it is no number
	switch _, isID := link.ParseBase62(id); {
	case time.Now().Unix() >= expires:
	case id == firstAdmin && s.cfg.AdminToken != "":
		token = firstAdminToken()
	case isID:
		if token, err = s.token(ctx, id); err != nil {
			return link.Token{}, err
		}
	}
	if token.ID == "" || !hmac.Equal([]byte(pass), []byte(s.sign(kind, token, expires))) {
		return link.Token{}, link.Refuse(link.Unauthorized, "", "this sign-in has expired, or its token was revoked")
	}
	return token, nil
}
