package testbed

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Find looks for a program on the PATH, and where Debian puts servers.
func Find(names ...string) (string, error) {
	for _, name := range names {
		for _, candidate := range []string{name, "/usr/sbin/" + name} {
			if path, err := exec.LookPath(candidate); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s is not installed; tools/install-packages.sh names its package", names[0])
}

// Conda fetches a program from a conda-forge package, such as kustomize=5.8.
// Without micromamba, it must be installed under one of the names.
func (b *Bed) Conda(pkg string, names ...string) (string, error) {
	micromamba, err := Find("micromamba")
	if err != nil {
		if program, err := Find(names...); err == nil {
			return program, nil
		}
		return "", fmt.Errorf("install %s, or micromamba to have it fetched", names[0])
	}
	dir, err := b.cached(strings.Replace(pkg, "=", "-", 1), func(dir string) error {
		_, err := b.Output(micromamba, "create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge", pkg)
		return err
	})
	return filepath.Join(dir, "bin", names[0]), err
}

// cached returns a folder in the user's cache. On first use, fill puts its files there.
func (b *Bed) cached(name string, fill func(dir string) error) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "billet", name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	// The tests of several packages run at once, and only one may fill the folder.
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }() // this unlocks it, and nothing was written
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	marker := dir + ".complete"
	if _, err := os.Stat(marker); !errors.Is(err, os.ErrNotExist) {
		return dir, err
	}
	fmt.Fprintf(b.Progress, "Fetching %s into %s\n", name, dir)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", fmt.Errorf("fetch %s: %w", name, err)
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}
