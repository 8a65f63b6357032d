package testbed

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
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
