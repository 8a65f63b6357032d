// Package released owns the checks that today's Billet keeps its two promises to
// the users of a release: their programs keep working, and what they stored
// still opens. It compares the binary with recordings of each release, which the
// record command makes. README.md describes the recordings.
package released

import (
	"embed"
	"io/fs"
	"path"
	"testing"
)

//go:embed testdata
var recordings embed.FS

// The folders of a release that hold stored data.
const (
	SQLiteFolder  = "sqlite"
	ClusterFolder = "cluster"
)

// Release is the recording of one released version.
type Release struct {
	Commit string
}

// ForEach runs a subtest for each release that has been recorded.
func ForEach(t *testing.T, test func(*testing.T, Release)) {
	folders, err := recordings.ReadDir("testdata")
	must(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) { test(t, Release{Commit: folder.Name()}) })
	}
}

// File reads one of the release's files.
func (r Release) File(t *testing.T, name ...string) []byte {
	t.Helper()
	content, err := fs.ReadFile(recordings, path.Join("testdata", r.Commit, path.Join(name...)))
	must(t, err)
	return content
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
