package app

import (
	"testing"

	"billet/internal/link"
)

func TestListenersThatWereNotChosenMoveToTheStandardPorts(t *testing.T) {
	const public, api = "127.0.0.1:8080", "127.0.0.1:8081"
	for _, c := range []struct {
		base   string
		chosen ChosenListeners
		want   [3]string
	}{
		{"https://sho.rt", ChosenListeners{}, [3]string{":443", ":443", ":80"}},
		{"https://sho.rt:8443", ChosenListeners{}, [3]string{":8443", ":8443", ":80"}},
		{"https://sho.rt", ChosenListeners{API: true}, [3]string{":443", api, ":80"}},
		{"https://sho.rt", ChosenListeners{Public: true}, [3]string{public, public, ":80"}},
		{"https://sho.rt", ChosenListeners{Public: true, API: true}, [3]string{public, api, ":80"}},
	} {
		base, err := link.ParseBase(c.base)
		if err != nil {
			t.Fatal(err)
		}
		s := Serve{BaseURL: BaseURL{base}, PublicPort: PublicPort{public}, APIPort: APIPort{api}, Chosen: c.chosen}.withStandardPorts()
		if got := [3]string{s.RedirectListen, s.APIListen, s.HTTPListen}; got != c.want {
			t.Errorf("%s with %+v: got %v, want %v", c.base, c.chosen, got, c.want)
		}
	}
}
