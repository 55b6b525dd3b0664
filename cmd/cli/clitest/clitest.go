// Package clitest checks a command's help.
package clitest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/cli"
)

// CheckExamples reports each command that has no example of itself, and each example whose command, flags or number of
// arguments would be refused. It runs nothing.
func CheckExamples(newRoot func() *cobra.Command) error {
	var errs []error
	cli.Walk(newRoot(), func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		shown := false
		for line := range strings.Lines(strings.ReplaceAll(cmd.Example, "\\\n", "")) {
			args, found := arguments(line, cmd.Root().Name())
			if !found {
				continue
			}
			path, err := parse(newRoot(), args)
			if err != nil {
				errs = append(errs, fmt.Errorf("the example %q: %w", strings.TrimSpace(line), err))
			}
			shown = shown || strings.HasPrefix(path+" ", cmd.CommandPath()+" ")
		}
		if !shown {
			errs = append(errs, fmt.Errorf("%q has no example of itself", cmd.CommandPath()))
		}
	})
	return errors.Join(errs...)
}

var shellWord = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`)

// arguments returns the words that a line of shell gives to program.
func arguments(line, program string) (args []string, found bool) {
	words := shellWord.FindAllString(line, -1)
	start := slices.IndexFunc(words, func(word string) bool { return word == program || strings.HasSuffix(word, "/"+program) })
	if start < 0 {
		return nil, false
	}
	for _, word := range words[start+1:] {
		if strings.ContainsAny(word[:1], "|<>&;#") {
			break
		}
		args = append(args, strings.Trim(word, `'"`))
	}
	return args, true
}

func parse(root *cobra.Command, args []string) (path string, err error) {
	cmd, args, err := root.Find(args)
	if err == nil {
		err = cmd.ParseFlags(args)
	}
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	return cmd.CommandPath(), err
}
