package cli

import "io"

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Each script has the shell run billet with the unfinished command in COMP_LINE.
// Run then prints the completions, so the scripts list no commands or flags.
const (
	bashCompletion = "complete -o default -C billet billet\n"
	zshCompletion  = `#compdef billet
_billet() {
	local -a found=(${(f)"$(COMP_LINE="${words[1,CURRENT]}" billet)"})
	compadd -a found || _files
}
if [[ $funcstack[1] == _billet ]]; then _billet; else compdef _billet billet; fi
`
	fishCompletion = "complete --command billet --arguments '(COMP_LINE=(commandline --current-process --cut-at-cursor) billet)'\n"
)

func (completionCmd) Help() string {
	return "Add `source <(billet completion bash)` to ~/.bashrc, or its like to ~/.zshrc. For fish: billet completion fish | source"
}

func (c completionCmd) Run(t terminal) error {
	scripts := map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}
	_, err := io.WriteString(t.out, scripts[c.Shell])
	return err
}
