package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// A checkout is where the commands run.
type checkout struct {
	root string
	try  bool
}

func (c checkout) measure(ctx context.Context, s section) (res result, err error) {
	if res.Setup, err = c.setup(ctx); err != nil {
		return res, err
	}
	for _, line := range s.commands {
		rounds := max(s.rounds, 1)
		if c.try {
			line, rounds = line+" "+s.least, 1
		}
		read := res.readRuns
		if strings.HasPrefix(line, "test ") {
			read = res.readCalls
		}
		for range rounds {
			out, err := c.output(ctx, "go", strings.Fields(line)...)
			if err == nil {
				err = read(out)
			}
			if err != nil {
				return res, fmt.Errorf("go %s: %w", line, err)
			}
		}
		res.Commands = append(res.Commands, "go "+line)
	}
	res.Targets = append(res.Targets, judgeCalls(res)...)
	if len(res.Rows) == 0 {
		return res, errors.New("its commands gave no row")
	}
	return res, nil
}

// output passes the command's progress on.
func (c checkout) output(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stderr = c.root, os.Stderr
	cmd.Cancel = func() error { return nil } // Ctrl-C has reached it too, and it has containers to remove
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w\n%.2000s", err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
