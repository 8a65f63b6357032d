package cli

import "io"

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// completionScripts have the shell run billet with COMP_LINE set, which Run answers.
var completionScripts = map[string]string{
	"bash": "complete -o default -C billet billet\n",
	"zsh": `#compdef billet
_billet() {
	local -a found=(${(f)"$(COMP_LINE="${words[1,CURRENT]}" billet)"})
	compadd -a found || _files
}
if [[ $funcstack[1] == _billet ]]; then _billet; else compdef _billet billet; fi
`,
	"fish": "complete --command billet --arguments '(COMP_LINE=(commandline --current-process --cut-at-cursor) billet)'\n",
}

func (completionCmd) Help() string {
	return "Add `source <(billet completion bash)` to ~/.bashrc, or its like to ~/.zshrc. For fish: billet completion fish | source"
}

func (c completionCmd) Run(t terminal) error {
	_, err := io.WriteString(t.out, completionScripts[c.Shell])
	return err
}
