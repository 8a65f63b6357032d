package cli

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"billet/client"
	"billet/internal/link/linktest"
)

func TestEverySettingHasAFlagThatReachesTheRequest(t *testing.T) {
	for _, s := range linktest.Visible(t) {
		if s.Name == "url" {
			continue // each command has its own way to take the target
		}
		var flags settingFlags
		if err := json.Unmarshal(s.Object(), &flags); err != nil {
			t.Fatal(err)
		}
		create, createErr := fromFlags[client.CreateRequest](flags)
		patch, patchErr := fromFlags[client.Patch](flags)
		if err := errors.Join(createErr, patchErr); err != nil {
			t.Fatal(err)
		}
		if !linktest.Has(t, create, s) || !linktest.Has(t, patch, s) {
			t.Errorf("%s needs a field with that JSON name in settingFlags, and in the client's types", s.Name)
		}
	}
}

func TestEverySettingIsPrinted(t *testing.T) {
	for _, s := range linktest.Visible(t) {
		var l client.Link
		if err := json.Unmarshal(s.Object(), &l); err != nil {
			t.Fatal(err)
		}
		if reflect.DeepEqual(linkRows(l), linkRows(client.Link{})) {
			t.Errorf("%s needs a row in linkRows, and a field in client.Link", s.Name)
		}
	}
}

func TestFlagsThatAreNotGivenChangeNothing(t *testing.T) {
	patch, err := fromFlags[client.Patch](settingFlags{})
	if err != nil || patch != (client.Patch{}) {
		t.Errorf("got %+v, %v", patch, err)
	}
}
