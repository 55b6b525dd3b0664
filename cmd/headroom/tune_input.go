package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/tune/trial"
)

// inputPatience is how long an inherited pipe may be silent. CI systems leave one open for ever.
const inputPatience = time.Second

// openInput gives the program a file that every run can read from its start.
func (f *tuneFlags) openInput(ctx context.Context, program *trial.Program, stderr io.Writer) (remove func(), err error) {
	remove = func() {}
	source, patience := os.Stdin, time.Duration(0)
	switch f.stdin {
	case "-":
	case "":
		if info, err := os.Stdin.Stat(); err != nil || info.Mode()&fs.ModeCharDevice != 0 {
			return remove, nil // A terminal, or the null device.
		}
		patience = inputPatience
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

	program.Stdin, err = trial.SaveInput(ctx, source, patience)
	if errors.Is(err, trial.ErrSilent) {
		fmt.Fprintln(stderr, "headroom: standard input is silent, so the command gets none; --stdin - waits for it")
		return remove, nil
	}
	return func() { os.Remove(program.Stdin) }, err
}
