package released

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
)

var (
	subcommandLine = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*(?: [a-z][a-z-]*)*)(?:  |$)`)
	flagLine       = regexp.MustCompile(`(?m)^ +(?:(-\w), )?--(\[no-\])?([a-z-]+)(?:=(\S+))?(.*)$`)
	variableName   = regexp.MustCompile(`\$(BILLET_\w+)`)
	// The help shows a flag's default where it has one, and otherwise a name in capitals.
	placeholder = regexp.MustCompile(`^[A-Z][A-Z0-9=,.:_-]*$`)
	quotedWord  = regexp.MustCompile(`"([a-z]+)"`)
)

// ListCommands describes a binary's commands, with their arguments, flags,
// environment variables and defaults.
func ListCommands(ctx context.Context, binary string) (Facts, error) {
	c := commandLister{ctx: ctx, binary: binary}
	if err := errors.Join(c.readHelp(""), c.tryChoices(), c.trySecretFiles()); err != nil {
		return nil, err
	}
	return c.facts, nil
}

type commandLister struct {
	ctx    context.Context
	binary string
	facts  Facts
}

// run returns what a command line printed, whatever its exit status.
func (c *commandLister) run(commandLine string, environment ...string) (string, error) {
	cmd := exec.CommandContext(c.ctx, c.binary, strings.Fields(commandLine)...)
	// The width keeps each flag's help on one line. The server is no URL, so that
	// a command which should have been refused still calls nobody.
	cmd.Env = append([]string{"COLUMNS=1000", "BILLET_SERVER=nowhere", "GORACE=atexit_sleep_ms=0"}, environment...)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return string(output), nil
	}
	return string(output), err
}

// readHelp describes a command and those under it.
func (c *commandLister) readHelp(command string) error {
	subject := strings.TrimSpace("billet " + command)
	help, err := c.run(command + " --help")
	if err != nil {
		return err
	}
	usage, _, _ := strings.Cut(help, "\n")
	usage, found := strings.CutPrefix(usage, "Usage: "+subject)
	if !found {
		return fmt.Errorf("%s --help printed %.200q", subject, help)
	}
	c.facts.add(subject, "is a command")
	c.readUsage(subject, usage)
	c.readFlags(subject, help)
	for _, match := range subcommandLine.FindAllStringSubmatch(help, -1) {
		if err := c.readHelp(match[1]); err != nil {
			return err
		}
	}
	return nil
}

// readUsage reads a line such as "--owner=NAME <key> [<url> ...] [flags]".
func (c *commandLister) readUsage(subject, usage string) {
	arguments := 0
	for word := range strings.FieldsSeq(usage) {
		switch {
		case word == "<command>":
			c.facts.add(subject, requires+"a subcommand")
		case strings.HasPrefix(word, "--"):
			flag, _, _ := strings.Cut(word, "=")
			c.facts.add(subject, requires+flag)
		case strings.HasPrefix(word, "..."):
			c.facts.add(subject, fmt.Sprintf("repeats argument %d", arguments))
		case strings.Contains(word, "<"):
			arguments++
			c.facts.add(subject, fmt.Sprintf("takes argument %d", arguments))
			if !strings.HasPrefix(word, "[") {
				c.facts.add(subject, fmt.Sprintf("%sargument %d", requires, arguments))
			}
		}
	}
}

func (c *commandLister) readFlags(command, help string) {
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		short, negation, name, value, description := match[1], match[2], match[3], match[4], match[5]
		subject := command + " --" + name
		switch {
		case value == "":
			c.facts.add(subject, "takes no value")
		case placeholder.MatchString(value):
			c.facts.add(subject, "has no default")
		default:
			c.facts.add(subject, "default "+strings.Trim(value, `"`))
		}
		if short != "" {
			c.facts.add(subject, "short form "+short)
		}
		if negation != "" {
			c.facts.add(subject, "negated by --no-"+name)
		}
		for _, variable := range variableName.FindAllStringSubmatch(description, -1) {
			c.facts.add(subject, "variable "+variable[1])
		}
	}
}

// tryChoices gives a wrong value where only a few are allowed, since the refusal lists them.
func (c *commandLister) tryChoices() error {
	for _, input := range []string{
		"serve --keys", "serve --log-format", "stats --by", "tokens create --role", "import --date-order", "export --format", "completion",
	} {
		refusal, err := c.run(input + " WRONG")
		if err != nil {
			return err
		}
		for _, choice := range quotedWord.FindAllStringSubmatch(refusal, -1) {
			c.facts.add("billet "+input, "accepts "+choice[1])
		}
	}
	return nil
}

// trySecretFiles finds the variables that end in _FILE, which the help does not show.
func (c *commandLister) trySecretFiles() error {
	// The wrong log format keeps serve from starting if it ignores the variable.
	const serve = "serve --log-format WRONG"
	for variable, commandLine := range map[string]string{
		"BILLET_ADMIN_TOKEN_FILE":        serve,
		"BILLET_CASSANDRA_PASSWORD_FILE": serve,
		"BILLET_MYSQL_FILE":              serve,
		"BILLET_TICKET_SECRET_FILE":      "ticket --log-format WRONG",
		"BILLET_TOKEN_FILE":              "tokens list",
	} {
		const missingFile = "no-such-secret-file"
		refusal, err := c.run(commandLine, variable+"="+missingFile)
		if err != nil {
			return err
		}
		if strings.Contains(refusal, missingFile) {
			c.facts.add(variable, "names a file to read")
		}
	}
	return nil
}
