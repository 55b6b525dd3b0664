package trial

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/headroom/headroom/cmd/internal/run/supervise"
)

func (p *Program) prepare(ctx context.Context) error {
	if p.Prepare == "" {
		return nil
	}
	failure, err := runShell(ctx, p.Prepare, func([]byte) {})
	if err == nil && failure != "" {
		err = fmt.Errorf("--prepare failed: %s", failure)
	}
	return err
}

// runShell runs a command of the user's with no input, and hands over its lines of output. failure is "" if it succeeds.
func runShell(ctx context.Context, command string, each func(line []byte)) (failure string, err error) {
	cmd := supervise.Command{Args: []string{"/bin/sh", "-c", command}}
	if runtime.GOOS == "windows" {
		cmd.Args = []string{"cmd", "/C", command}
	}
	if cmd.Stdin, err = os.Open(os.DevNull); err != nil {
		return "", err
	}
	defer cmd.Stdin.Close()

	log := &errorLog{echo: io.Discard}
	var finishOutput, finishErrors func() error
	if cmd.Stdout, finishOutput, err = readLines(each); err != nil {
		return "", err
	}
	defer finishOutput()
	if cmd.Stderr, finishErrors, err = readLines(log.keep); err != nil {
		return "", err
	}
	cmd.EndLeftovers = true
	result, err := supervise.Run(ctx, cmd)
	_ = finishErrors() // Nothing of ours is written to the pipe.
	if err != nil || result.Status == 0 {
		return "", err
	}
	return strings.Join(append([]string{ending(result)}, log.excerpt()...), "\n  | "), nil
}
