package app_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync"
	"testing"
	"time"

	"billet/cmd/billet/cli"
	"billet/test/testbed"
)

func TestServePacesItsCollector(t *testing.T) {
	const goDefault = 100
	t.Setenv("GOGC", "")
	previous := debug.SetGCPercent(goDefault)
	defer debug.SetGCPercent(previous)
	runtime.GC() // so that what other tests left does not count as live

	const anyPort = "127.0.0.1:0"
	args := []string{"billet", "serve", "--data", t.TempDir(), "--redirect-listen", anyPort, "--api-listen", anyPort, "--ops-listen", anyPort}
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		cli.Run(ctx, args, strings.NewReader(""), io.Discard, t.Output())
		stop()
	})
	defer serving.Wait()
	defer stop()

	err := testbed.Eventually(ctx, 30*time.Second, func() error {
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(percent)
		if percent[0].Value.Uint64() <= goDefault {
			return errors.New("the heap is far below its budget, yet may grow no more than by default")
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
