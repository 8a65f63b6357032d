package cli

import (
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"
)

// decodeLines reads a repeatable flag that is tagged type:"lines". Its environment
// variable, or the file that the variable names, has one value on each line.
func decodeLines(ctx *kong.DecodeContext, list reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("value", &text); err != nil {
		return err
	}
	for line := range strings.Lines(text) {
		value := strings.TrimSpace(line)
		if value != "" {
			list.Set(reflect.Append(list, reflect.ValueOf(value)))
		}
	}
	return nil
}

// decodeLine reads a flag that is tagged type:"line". A secret that was made with
// echo, as those of Kubernetes often are, ends in a line break that is no part of it.
func decodeLine(ctx *kong.DecodeContext, flag reflect.Value) error {
	var text string
	err := ctx.Scan.PopValueInto("value", &text)
	flag.SetString(strings.Trim(text, "\r\n"))
	return err
}

// secretFromFile lets a flag that is tagged secret be read from a file: beside
// BILLET_TOKEN there is BILLET_TOKEN_FILE. A nil value tells kong that no file is named.
func secretFromFile(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if !flag.Tag.Has("secret") {
		return nil, nil
	}
	variable := flag.Envs[0]
	fileVariable := variable + "_FILE"
	path := os.Getenv(fileVariable)
	if path == "" {
		return nil, nil
	}
	if os.Getenv(variable) != "" {
		return nil, fmt.Errorf("set %s or %s, not both", variable, fileVariable)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fileVariable, err)
	}
	secret := strings.TrimSpace(string(content))
	if secret == "" {
		return nil, fmt.Errorf("%s: the file is empty", fileVariable)
	}
	return secret, nil
}
