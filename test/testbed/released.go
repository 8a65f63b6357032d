package testbed

import (
	"fmt"
	"os"
	"path/filepath"
)

// LastRelease is the commit of the newest release.
const LastRelease = "ed0e96e"

// Releases lists the commit of each stored format that was released, oldest first.
func Releases() []string { return []string{"045cfc9", LastRelease} }

// ReleasedBinary is BinaryAt the LastRelease.
func (b *Bed) ReleasedBinary() (string, error) { return b.BinaryAt(LastRelease) }

// BinaryAt builds billet as it was at a commit, from this repository's history, and keeps it in the user's cache.
func (b *Bed) BinaryAt(commit string) (string, error) {
	dir, err := b.cached("released-"+commit, func(dir string) error {
		source, err := b.SourceAt(commit)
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

// SourceAt unpacks the files of a commit into a new folder of the bed.
func (b *Bed) SourceAt(commit string) (string, error) {
	repository, err := b.Output("git", "rev-parse", "--show-toplevel")
	if err != nil {
		return "", fmt.Errorf("the released version is built from git history, so run this in a clone of the repository: %w", err)
	}
	if _, err := b.Output("git", "cat-file", "-e", commit+"^{commit}"); err != nil {
		return "", fmt.Errorf("this clone lacks the released commit %s; if it is shallow, run git fetch --unshallow: %w", commit, err)
	}
	source, err := b.Folder("released-source")
	if err != nil {
		return "", err
	}
	archive := source + ".tar"
	if _, err := b.Output("git", "-C", repository, "archive", "--output", archive, commit); err != nil {
		return "", err
	}
	if _, err := b.Output("tar", "-xf", archive, "-C", source); err != nil {
		return "", err
	}
	return source, os.Remove(archive)
}

// ReleasedCluster is a Cluster that the binary of a commit migrates and runs.
// Nothing else may use the bed until it returns.
func (b *Bed) ReleasedCluster(commit string, options ClusterOptions) (*System, error) {
	binary, err := b.BinaryAt(commit)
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
