package tty_test

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

func Example() {
	name := "app\x1b[2J\nforged"
	style := tty.Style{Width: 20, Colour: true}
	for _, line := range tty.Wrap("the largest process was "+tty.Safe(name), style.Width) {
		fmt.Printf("%q\n", style.Paint(line, tty.Bold))
	}
	// Output:
	// "\x1b[1mthe largest process\x1b[0m"
	// "\x1b[1mwas app?[2J forged\x1b[0m"
}
