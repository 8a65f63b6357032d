package redirector

import (
	"bytes"
	"errors"
	"log/slog"
	"net"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
)

// exhaustedListener lacks file descriptors for a number of tries, and is then closed.
type exhaustedListener struct {
	net.Listener
	triesLeft int
}

func (l *exhaustedListener) Accept() (net.Conn, error) {
	if l.triesLeft == 0 {
		return nil, net.ErrClosed
	}
	l.triesLeft--
	return nil, syscall.EMFILE
}

func TestAShortageOfFileDescriptorsIsLoggedOnceAndOutlasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logged bytes.Buffer
		patient := patientListener{
			Listener: &exhaustedListener{triesLeft: 50}, log: slog.New(slog.NewTextHandler(&logged, nil)), sometimes: rate.Sometimes{Interval: time.Minute},
		}
		if _, err := patient.Accept(); !errors.Is(err, net.ErrClosed) || strings.Count(logged.String(), "too many open files") != 1 {
			t.Errorf("got %v, and the log %q", err, logged.String())
		}
	})
}
