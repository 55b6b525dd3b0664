package cli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// AddCompletions gives root its "completion" command, and completes every flag and argument below it by the
// placeholder in its help: FILE, DIR, SIZE and so on. Call it after the last AddCommand.
func AddCompletions(root *cobra.Command) {
	addCompletionCommand(root)
	Walk(root, func(cmd *cobra.Command) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.NoOptDefVal == "" {
				// This fails only for a flag with a completion of its own, which then stays.
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, completeFlag(flag))
			}
		})
		if cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = completeArguments(cmd.Use)
		}
	})
}

// Walk visits cmd and every command below it.
func Walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		Walk(sub, visit)
	}
}

type completer = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective)

// Words completes a value with one of these words, and never with a file's name.
func Words(words ...string) completer {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

var (
	files   = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	folders = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
)

func completeFlag(flag *pflag.Flag) completer {
	switch placeholder, _ := pflag.UnquoteUsage(flag); strings.ToUpper(placeholder) {
	case "FILE", "COMMAND":
		return files
	case "DIR":
		return folders
	case "SIZE", "SIZES":
		return withUnits("KiB", "MiB", "GiB")
	case "TIME", "DURATION":
		if flag.Value.Type() == "duration" {
			return withUnits("ms", "s", "m", "h")
		}
		return withUnits("h", "d", "w")
	case "SHARE":
		return withUnits("%")
	case "METHOD":
		return Words("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
	}
	return Words()
}

var flagInUse = regexp.MustCompile(`--\w\S* [A-Z]+`)

func completeArguments(use string) completer {
	switch arguments := flagInUse.ReplaceAllString(use, ""); {
	case strings.Contains(arguments, "FILE"), strings.Contains(arguments, "COMMAND"), strings.Contains(arguments, ".db"):
		return files
	case strings.Contains(arguments, "DIR"):
		return folders
	}
	return Words()
}

var endsInNumber = regexp.MustCompile(`^(.*[0-9])[A-Za-z%]*$`)

// withUnits offers the units for a number that has been typed.
func withUnits(units ...string) completer {
	return func(_ *cobra.Command, _ []string, typed string) (words []string, _ cobra.ShellCompDirective) {
		if match := endsInNumber.FindStringSubmatch(typed); match != nil {
			for _, unit := range units {
				if word := match[1] + unit; strings.HasPrefix(word, typed) {
					words = append(words, word)
				}
			}
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// addCompletionCommand adds cobra's own, with an example for each shell.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"bash":       "  %[1]s completion bash >~/.local/share/bash-completion/completions/%[1]s",
		"fish":       "  %[1]s completion fish >~/.config/fish/completions/%[1]s.fish",
		"powershell": "  %[1]s completion powershell | Out-String | Invoke-Expression",
		"zsh":        `  %[1]s completion zsh >"${fpath[1]}/_%[1]s"`,
	}
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short = "Print the completions for a shell"
	// Cobra would print the help for an unknown shell and succeed, and that would be saved as the script.
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	var all []string
	for _, shell := range completion.Commands() {
		shell.Example = fmt.Sprintf(examples[shell.Name()], root.Name())
		all = append(all, shell.Example)
	}
	completion.Example = strings.Join(all, "\n")
}
