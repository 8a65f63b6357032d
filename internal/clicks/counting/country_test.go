package counting

import (
	"testing"

	"billet/internal/clicks"
)

func TestCountriesAreTwoLetters(t *testing.T) {
	for code, want := range map[string]string{"NO": "NO", "no": "NO", "": clicks.Unknown, "XX": clicks.Unknown, "T1": clicks.Unknown, "NOR": clicks.Unknown, "é": clicks.Unknown} {
		if got := ParseCountry(code).String(); got != want {
			t.Errorf("%q: got %s, want %s", code, got, want)
		}
	}
}
