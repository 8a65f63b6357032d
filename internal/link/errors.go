package link

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Code is the stable name of a refusal. The API maps each to a status.
type Code string

// The codes.
const (
	Unauthorized    Code = "unauthorized"
	Forbidden       Code = "forbidden"
	NotFound        Code = "not_found"
	KeyTaken        Code = "key_taken"
	VersionMismatch Code = "version_mismatch"
	TooLarge        Code = "body_too_large"
	Invalid         Code = "invalid"
	OverLimit       Code = "limit_exceeded"
	TargetBlocked   Code = "target_blocked"
	KeyReused       Code = "idempotency_key_reused"
	RateLimited     Code = "rate_limited"
	Overloaded      Code = "overloaded"
	Unavailable     Code = "unavailable"
)

// Error is a refusal whose message is meant for the user. Every other error is
// logged, and shown as Unavailable.
type Error struct {
	Code       Code
	Field      string // the input at fault, if one is
	Message    string
	RetryAfter time.Duration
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

// Refusal is what a user is told of err. A fault is for its receiver to log.
func Refusal(err error) (refusal *Error, fault bool) {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal, false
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
