package link

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

// keysTried returns each key that a redirector looks for, in order.
func keysTried(path string) []string {
	key, _, ok := KeyInPath(url.PathEscape(path))
	if !ok {
		return nil
	}
	keys := []string{key}
	for _, spelling := range OtherSpellings(key) {
		keys = append(keys, spelling.Key)
	}
	return keys
}

func TestInvisibleCharactersDoNotHideAKey(t *testing.T) {
	for _, invisible := range "\u200b\u200c\u200d\u200e\u2060\u202c\u00ad\ufeff\ufe0f\u034f\u3164\U000e0067" {
		for _, pattern := range []string{"menu*", "*menu", "me*nu", "menu**", "menu*).", "menu).*", "Menu*"} {
			typed := strings.ReplaceAll(pattern, "*", string(invisible))
			if tried := keysTried(typed); !slices.Contains(tried, "menu") {
				t.Errorf("%+q tries %+q", typed, tried)
			}
		}
	}
}

func TestAnEmojiIsFoundWithOrWithoutItsSelectors(t *testing.T) {
	for _, full := range []string{
		"\u2764\ufe0f", "i\u2764\ufe0fny🎉", "1\ufe0f\u20e3", "🏳\ufe0f\u200d🌈", "🤷🏽\u200d\u2640\ufe0f", "\u270c🏽\u2600\ufe0f", "🇳🇴\u2708\ufe0f", "\u3297\ufe0f",
	} {
		bare := strings.ReplaceAll(full, "\ufe0f", "")
		for typed, stored := range map[string]string{bare: full, full: bare, full + "\u200d": full, bare + "\u200b": full} {
			if tried := keysTried(typed); !slices.Contains(tried, stored) {
				t.Errorf("%+q tries %+q, and not %+q", typed, tried, stored)
			}
		}
	}
}

func TestAStoredKeyWithAStrayInvisibleIsTriedFirstButCannotBeMadeAgain(t *testing.T) {
	for _, key := range []string{"menu\u200d", "me\u200cnu", "caf\u00e9\ufe0f", "меню\u200d", "🎉\u200d", "a\U000e0067"} {
		if tried := keysTried(key); len(tried) == 0 || tried[0] != key {
			t.Errorf("%+q tries %+q", key, tried)
		}
		if err := CheckNewKey(key); err == nil || !strings.Contains(err.Error(), "invisible") {
			t.Errorf("CheckNewKey(%+q) = %v", key, err)
		}
	}
	const scotland = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
	for _, key := range []string{"menu", "می\u200cخواهم", "അവന\u0d4d\u200d", "\u2764\ufe0f", "1\ufe0f\u20e3", "👨\u200d👩\u200d👧", scotland} {
		if err := CheckNewKey(key); err != nil {
			t.Errorf("CheckNewKey(%+q) = %v", key, err)
		}
	}
}

func TestInvisibleCharactersRoundATargetAreNoPartOfIt(t *testing.T) {
	for pasted, want := range map[string]string{
		"\u200bhttps://example.com/a\u200b":         "https://example.com/a",
		"\ufeff \u202aexample.com/a?b=c\u202c \n":   "https://example.com/a?b=c",
		"https://example.com/a\ufe0f\u200d":         "https://example.com/a",
		"https://example.com/\u2764\ufe0f\u200b":    "https://example.com/%E2%9D%A4%EF%B8%8F",
		"https://example.com/\u0645\u200c\u0645\t ": "https://example.com/%D9%85%E2%80%8C%D9%85",
	} {
		if got, err := (Schemes{}).Target(pasted); got != want {
			t.Errorf("%+q: got %q, %v; want %q", pasted, got, err, want)
		}
	}
}
