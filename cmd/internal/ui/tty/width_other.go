//go:build !unix

package tty

import "os"

// terminalWidth finds no terminal, since a Windows console may print escape sequences as they are.
func terminalWidth(*os.File) (columns int, isTerminal bool) { return 0, false }
