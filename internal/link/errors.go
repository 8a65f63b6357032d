package link

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Code is the stable name of a refusal. The transports map each to a status.
type Code string

// The codes.
const (
	Unauthorized         Code = "unauthorized"
	Forbidden            Code = "forbidden"
	NotFound             Code = "not_found"
	RequestTimeout       Code = "request_timeout"
	KeyTaken             Code = "key_taken"
	ExternalIDTaken      Code = "external_id_taken"
	CursorExpired        Code = "cursor_expired"
	VersionMismatch      Code = "version_mismatch"
	TooLarge             Code = "body_too_large"
	Invalid              Code = "invalid"
	OverLimit            Code = "limit_exceeded"
	TargetBlocked        Code = "target_blocked"
	IdempotencyKeyReused Code = "idempotency_key_reused"
	RateLimited          Code = "rate_limited"
	Overloaded           Code = "overloaded"
	Unavailable          Code = "unavailable"
)

// Cause marks the few refusals whose remedy depends on how the caller reached
// Billet. Their messages name no header or flag, and each transport adds its own advice.
type Cause string

// The causes.
const (
	NoToken              Cause = "no_token"
	TokenExpired         Cause = "token_expired"
	SchemeNotAllowed     Cause = "scheme_not_allowed"
	NetworkNotAllowed    Cause = "network_not_allowed"
	FirstAdminToken      Cause = "first_admin_token"
	WouldReplace         Cause = "would_replace"
	AmbiguousYear        Cause = "ambiguous_year"
	AmbiguousDayAndMonth Cause = "ambiguous_day_and_month"
	// DateOrderGuessed marks a note of an import, which refuses nothing.
	DateOrderGuessed Cause = "date_order_guessed"
)

// Error is a refusal whose message is meant for the user. Every other error is
// logged, and shown as Unavailable.
type Error struct {
	Code       Code
	Field      string // the input at fault, if one is
	Message    string
	Cause      Cause // empty for most
	RetryAfter time.Duration
}

// Because sets the cause, and returns e.
func (e *Error) Because(cause Cause) *Error {
	e.Cause = cause
	return e
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// Refuse makes an Error.
func Refuse(code Code, field, format string, args ...any) *Error {
	return &Error{Code: code, Field: field, Message: fmt.Sprintf(format, args...)}
}

// HasCode reports whether err is a refusal with that code.
func HasCode(err error, code Code) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == code
}

// ErrDiskFull is a fault of a store that users are told about, since waiting will not cure it.
var ErrDiskFull = errors.New("the disk is full")

// Refusal returns what a user is told of err. If fault is true, err is Billet's
// own failure rather than the user's mistake, and the caller should log it.
func Refusal(err error) (refusal *Error, fault bool) {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal, false
	}
	if errors.Is(err, ErrDiskFull) {
		return &Error{Code: Unavailable, RetryAfter: time.Minute, Message: "the server's disk is full, so nothing can be saved; links still redirect"}, true
	}
	return &Error{
		Code: Unavailable, RetryAfter: time.Second,
		Message: "the store or the ticket service did not answer; a write may or may not have been made",
	}, !errors.Is(err, context.Canceled)
}

// SetupError is a fault in the configuration, which waiting cannot cure. Its
// text is one plain sentence for the operator.
type SetupError string

func (e SetupError) Error() string { return string(e) }

// Misconfigured makes a SetupError.
func Misconfigured(format string, args ...any) error {
	return SetupError(fmt.Sprintf(format, args...))
}
