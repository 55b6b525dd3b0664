//go:build unix

package tty

import (
	"os"

	"golang.org/x/sys/unix"
)

func terminalWidth(f *os.File) (columns int, isTerminal bool) {
	size, err := unix.IoctlGetWinsize(int(f.Fd()), unix.TIOCGWINSZ)
	if err != nil {
		return 0, false
	}
	return int(size.Col), true
}
