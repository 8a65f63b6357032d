package origins

import "testing"

func TestOriginsAreMatchedAsBrowsersWriteThem(t *testing.T) {
	list, err := Config{Origins: []string{"HTTPS://App.Example.com:443/, http://localhost:3000"}}.List()
	if err != nil {
		t.Fatal(err)
	}
	for origin, want := range map[string]bool{
		"https://app.example.com": true, "http://localhost:3000": true, "http://app.example.com": false, "https://app.example.com.evil.test": false, "null": false, "": false,
	} {
		if list.Allows(origin) != want {
			t.Errorf("%q is allowed: %t", origin, !want)
		}
	}
	for _, bad := range []string{"app.example.com", "localhost:3000", "https://a.test/page", "https://*.a.test"} {
		if _, err := (Config{Origins: []string{bad}}).List(); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
