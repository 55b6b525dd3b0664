package clitest_test

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/cli/clitest"
)

func ExampleCheckExamples() {
	fmt.Println(clitest.CheckExamples(func() *cobra.Command {
		root := &cobra.Command{Use: "app", Example: "  app --count 2", Run: func(*cobra.Command, []string) {}}
		root.Flags().Int("count", 1, "how many")
		return root
	}))
	// Output: <nil>
}
