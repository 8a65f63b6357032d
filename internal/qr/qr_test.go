package qr

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"billet/test/testbed"
)

func TestAnotherProjectsScannerReadsTheAddressOfAnyKey(t *testing.T) {
	testbed.NeedServers(t)
	for shortURL, want := range map[string]string{
		"https://sho.rt/aB3":  "https://sho.rt/aB3",
		"https://sho.rt/café": "https://sho.rt/caf%C3%A9",
		"https://sho.rt/s/短い": "https://sho.rt/s/%E7%9F%AD%E3%81%84",

		"https://sho.rt/" + strings.Repeat("🎉", 100): "https://sho.rt/" + strings.Repeat("%F0%9F%8E%89", 100),
	} {
		code, err := New(shortURL)
		if err != nil {
			t.Fatal(err)
		}
		picture, _, err := code.Image("png", DefaultSize)
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(t.TempDir(), "code.png")
		if err := os.WriteFile(path, picture, 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := exec.CommandContext(t.Context(), "zbarimg", "--quiet", "--raw", "--oneshot", path).Output()
		if err != nil || string(got) != want {
			t.Errorf("%s reads as %q, %v", shortURL, got, err)
		}
	}
}
