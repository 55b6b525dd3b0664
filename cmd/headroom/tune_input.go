package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/tune/trial"
)

// inputTimeout is how long the first run waits for an inherited pipe. CI systems leave one open for ever.
const inputTimeout = time.Second

// openInput gives the program a file that every run can read from its start.
func (f *tuneFlags) openInput(ctx context.Context, program *trial.Program, stderr io.Writer) (remove func(), err error) {
	remove = func() {}
	source := os.Stdin
	switch f.stdin {
	case "-":
	case "":
		if info, err := os.Stdin.Stat(); err != nil || info.Mode()&fs.ModeCharDevice != 0 {
			return remove, nil // A terminal, or the null device.
		}
	default:
		if source, err = os.Open(f.stdin); err != nil {
			return nil, usageErrorf("--stdin: %w", err)
		}
		defer source.Close()
		if info, err := source.Stat(); err == nil && info.IsDir() {
			return nil, usageErrorf("--stdin: %q is a directory; give a file", f.stdin)
		} else if err == nil && info.Mode().IsRegular() {
			program.Stdin = f.stdin
			return remove, nil
		}
	}

	input, err := trial.SaveInput(source)
	if err != nil {
		return nil, err
	}
	if f.stdin == "" && !input.Begins(inputTimeout) {
		fmt.Fprintln(stderr, "headroom: standard input is silent so far; a command that reads it will wait, unless you give --stdin "+os.DevNull)
		program.Silent = input
	} else if program.Stdin, err = input.Wait(ctx); err != nil {
		input.Remove()
	}
	return input.Remove, err
}
