package cli_test

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/cli"
)

func ExampleAddCompletions() {
	root := &cobra.Command{Use: "app", Version: cli.Version()}
	root.AddCommand(&cobra.Command{Use: "send FILE", Run: func(*cobra.Command, []string) {}})
	cli.AddCompletions(root)
	for _, cmd := range root.Commands() {
		fmt.Println(cmd.Name())
	}
	// Output:
	// completion
	// send
}
