package events

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"

	"billet/client"
)

// Result is what came of a request to a webhook: the status of the answer, or one of a few reasons why
// there was none. It has no words of its own, so a transport can carry it where a caller could alter it.
type Result int

const (
	connectionFailed Result = iota
	notMade
	notPublic
	noSuchHost
	badCertificate
	notHTTPS
	connectionRefused
	timedOut

	lowestStatus Result = 100
)

func failureOf(err error) Result {
	_, isDNS := errors.AsType[*net.DNSError](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errNotPublic):
		return notPublic
	case isDNS:
		return noSuchHost
	case isCertificate:
		return badCertificate
	case errors.Is(err, http.ErrSchemeMismatch):
		return notHTTPS
	case errors.Is(err, syscall.ECONNREFUSED):
		return connectionRefused
	case isNetwork && network.Timeout():
		return timedOut
	}
	return connectionFailed
}

// Delivery words a result for the webhook's owner. An error's own text could show the operator's addresses.
func (r Result) Delivery() client.Delivery {
	switch status := int(r); {
	case r < lowestStatus:
		return client.Delivery{Error: r.whyNoAnswer()}
	case status/100 == 2:
		return client.Delivery{Status: status, Delivered: true}
	case status/100 == 3:
		return client.Delivery{Status: status, Error: fmt.Sprintf("the receiver answered %d, and redirects are not followed", status)}
	default:
		return client.Delivery{Status: status, Error: fmt.Sprintf("the receiver answered %d", status)}
	}
}

func (r Result) whyNoAnswer() string {
	switch r {
	case notMade:
		return "the request could not be made"
	case notPublic:
		return errNotPublic.Error()
	case noSuchHost:
		return "its host was not found"
	case badCertificate:
		return "its certificate is not valid"
	case notHTTPS:
		return "the receiver does not speak HTTPS"
	case connectionRefused:
		return "the connection was refused"
	case timedOut:
		return fmt.Sprintf("the receiver did not answer within %.0f seconds", postTimeout.Seconds())
	}
	return "the connection failed"
}

// ResultOf undoes Result.Delivery.
func ResultOf(d client.Delivery) Result {
	for failure := range lowestStatus {
		if failure.Delivery() == d {
			return failure
		}
	}
	return Result(d.Status)
}
