package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"math/big"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// This file has what only a creator can compute. All of it depends on the first admin's token, so that
// changing that ends every session. It is also the one secret that a reader of the database lacks.

// Purpose says what a sealed text is for. It is part of the signature, so a text of one purpose cannot be used for another.
type Purpose string

// Seal returns values as text that only a creator can have made, and that is valid until a time. Anyone can read it.
func (s *Sessions) Seal(purpose Purpose, values url.Values, expires time.Time) string {
	claims := base64.RawURLEncoding.EncodeToString([]byte(values.Encode())) + "." + strconv.FormatInt(expires.Unix(), 10)
	return claims + "." + s.sealSignature(purpose, claims)
}

// Unseal undoes Seal. The values are nil if the text is forged, has expired, or has another purpose.
func (s *Sessions) Unseal(purpose Purpose, sealed string) (values url.Values, expires time.Time) {
	parts := strings.Split(sealed, ".")
	if len(parts) != 3 || !hmac.Equal([]byte(parts[2]), []byte(s.sealSignature(purpose, parts[0]+"."+parts[1]))) {
		return nil, expires
	}
	// Seal wrote these, so they can be read.
	encoded, _ := base64.RawURLEncoding.DecodeString(parts[0])
	seconds, _ := strconv.ParseInt(parts[1], 10, 64)
	if expires = time.Unix(seconds, 0); time.Now().Before(expires) {
		values, _ = url.ParseQuery(string(encoded))
	}
	return values, expires
}

func (s *Sessions) sealSignature(purpose Purpose, claims string) string {
	mac := hmac.New(sha256.New, s.signingKey[:])
	fmt.Fprintf(mac, "seal.%s.%s.%x", purpose, claims, hashSecret(s.authenticator.adminToken))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}

// Derive returns about 86 characters of base62, which only a creator can work out from text.
func (s *Sessions) Derive(caller Principal, text string) string {
	mac := hmac.New(sha512.New, s.signingKey[:])
	fmt.Fprintf(mac, "derive.%s.%x.%s", caller.ID, hashSecret(s.authenticator.adminToken), text)
	return new(big.Int).SetBytes(mac.Sum(nil)).Text(62)
}
