package testbed

import (
	"fmt"
	"os"
	"path/filepath"
)

// ReleasedCommit is the release that today's Billet must stay compatible with.
const ReleasedCommit = "045cfc9"

// ReleasedBinary builds billet as it was at ReleasedCommit, from this
// repository's history, and keeps it in the user's cache.
func (b *Bed) ReleasedBinary() (string, error) {
	dir, err := b.cached("released-"+ReleasedCommit, func(dir string) error {
		source, err := b.ReleasedSource()
		if err != nil {
			return err
		}
		_, err = b.Output("go", "-C", source, "build", "-buildvcs=false", "-o", filepath.Join(dir, "billet"), "./cmd/billet")
		return err
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "billet"), nil
}

// ReleasedSource unpacks the files of ReleasedCommit into a new folder of the bed.
func (b *Bed) ReleasedSource() (string, error) {
	repository, err := b.Output("git", "rev-parse", "--show-toplevel")
	if err != nil {
		return "", fmt.Errorf("the released version is built from git history, so run this in a clone of the repository: %w", err)
	}
	if _, err := b.Output("git", "cat-file", "-e", ReleasedCommit+"^{commit}"); err != nil {
		return "", fmt.Errorf("this clone lacks the released commit %s; if it is shallow, run git fetch --unshallow: %w", ReleasedCommit, err)
	}
	source, err := b.Folder("released-source")
	if err != nil {
		return "", err
	}
	archive := source + ".tar"
	if _, err := b.Output("git", "-C", repository, "archive", "--output", archive, ReleasedCommit); err != nil {
		return "", err
	}
	if _, err := b.Output("tar", "-xf", archive, "-C", source); err != nil {
		return "", err
	}
	return source, os.Remove(archive)
}

// ReleasedCluster is a Cluster that the released binary migrates and runs.
// Nothing else may use the bed until it returns.
func (b *Bed) ReleasedCluster(options ClusterOptions) (*System, error) {
	binary, err := b.ReleasedBinary()
	if err != nil {
		return nil, err
	}
	today := b.buildOnce
	b.buildOnce = func() (string, error) { return binary, nil }
	defer func() { b.buildOnce = today }()
	return b.Cluster(options)
}

// UseBinary makes the process run another binary from its next start, as an upgrade does.
func (p *Billet) UseBinary(binary string) { p.command[0] = binary }
