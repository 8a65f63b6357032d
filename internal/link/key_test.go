package link

import (
	"net/url"
	"strings"
	"testing"
)

func TestCustomKeysAreKeptAsTypedAndFoundInAPath(t *testing.T) {
	for _, key := range []string{
		"a", "Spring-Sale_2", "v1.2", "c/spring", "a/b/c/d/e", "api", "--", "_", "café", "привет", "短い", "हिन्दी", "می\u200cخواهم", "🎉", "❤️", "‼", "👍🏽",
		"👨\u200d👩\u200d👧", "🇳🇴", "1\ufe0f\u20e3", strings.Repeat("é", 100),
	} {
		if got, err := CheckKey(key); got != key {
			t.Errorf("CheckKey(%q) = %q, %v", key, got, err)
		}
		for _, path := range []string{key, url.PathEscape(key), url.PathEscape(key) + ")."} {
			if got, preview, ok := KeyInPath(path); got != key || preview || !ok {
				t.Errorf("KeyInPath(%q) = %q, %t, %t", path, got, preview, ok)
			}
		}
	}
	if got, _ := CheckKey("cafe\u0301"); got != "caf\u00e9" {
		t.Errorf("a decomposed key became %+q, want NFC", got)
	}
}

func TestRefusedKeysNameTheCause(t *testing.T) {
	for key, cause := range map[string]string{
		"": "empty", "-": "reserved", "robots.txt": "reserved", "favicon.ico": "reserved",
		".a": "dot", "a.": "dot", "a b": "' '", "a//b": "slash", "a/": "slash", "a/../b": "dot", "-/a": "reserved", "api/a": "reserved", "a/b/c/d/e/f": "6 parts",
		"a+": "'+'", "a%20": "'%'", "<b>": "'<'", "a\n": `'\n'`,
		"\u200d": `\u200d`, "a\u202e": `\u202e`, "\u3164": "but not", "a\xff": "but not",
		strings.Repeat("a", 101): "101 characters long; the limit is 100",
	} {
		if _, err := CheckKey(key); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("CheckKey(%q): got %v, want a refusal that says %s", key, err, cause)
		}
	}
}

func TestWhatASentenceLeavesOnAURLDoesNotHideItsKey(t *testing.T) {
	for _, path := range []string{"aB3/", "aB3.", "aB3),", "aB3/.", "aB3!!", "aB3%22", "aB3%3E", "aB3%20", "aB3%E3%80%82", "aB3…"} {
		if key, preview, _ := KeyInPath(path); key != "aB3" || preview {
			t.Errorf("KeyInPath(%q) = %q, %t", path, key, preview)
		}
	}
	for _, path := range []string{"aB3+", "aB3%2B", "aB3+)."} {
		if key, preview, _ := KeyInPath(path); key != "aB3" || !preview {
			t.Errorf("KeyInPath(%q) = %q, %t; want a preview", path, key, preview)
		}
	}
	for _, path := range []string{"", "-", "+", "...", "a//b", "/a", "50%off", "%ff", strings.Repeat("a", 101)} {
		if key, _, ok := KeyInPath(path); ok {
			t.Errorf("KeyInPath(%q) found %q", path, key)
		}
	}
}
