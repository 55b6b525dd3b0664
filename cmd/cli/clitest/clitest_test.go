package clitest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestCheckExamples(t *testing.T) {
	for example, want := range map[string]string{
		"  A=1 app send --count 2 'one word' >log": "<nil>",
		"  cat in | app send -":                    "<nil>",
		"":                                         "no example",
		"  app":                                    "no example",
		"  app sned x":                             "unknown command",
		"  app send --cuont 2 x":                   "unknown flag",
		"  app send --count many x":                "invalid argument",
		"  app send two words":                     "accepts 1 arg",
	} {
		err := CheckExamples(func() *cobra.Command {
			send := &cobra.Command{Use: "send", Example: example, Args: cobra.ExactArgs(1)}
			send.Flags().Int("count", 0, "")
			root := &cobra.Command{Use: "app", Example: "  app send x"}
			root.AddCommand(send)
			return root
		})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", example, err, want)
		}
	}
}
