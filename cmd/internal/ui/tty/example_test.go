package tty_test

import (
	"fmt"
	"strings"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

func ExamplePage() {
	page := tty.Page{Style: tty.Style{Width: 40, Colour: true}, Margin: 9, Label: "Peak"}
	page.Row(tty.Span{Text: "the largest process had 512 MiB, and was"}, tty.Span{Text: "app\x1b[2J\nforged", Colour: tty.Bold})
	for line := range strings.Lines(page.String()) {
		fmt.Printf("%q\n", line)
	}
	// Output:
	// "  \x1b[36mPeak\x1b[0m   the largest process had\n"
	// "         512 MiB, and was\x1b[1m app?[2J forged\x1b[0m\n"
}

func ExampleTable() {
	table := tty.Table{Columns: []tty.Column{{}, {Width: 8, Right: true}}}
	table.Row("NAME", "SIZE", "NOTE")
	table.Row("caf\u00e9\tbar", "1 MiB", "\x1b[2J")
	table.Row("db", "20 MiB")
	fmt.Print(&table)
	// Output:
	// NAME          SIZE  NOTE
	// café bar     1 MiB  ?[2J
	// db          20 MiB
}
