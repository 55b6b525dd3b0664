package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// longest is how long a walk may take before it counts as a hang.
const longest = 2 * time.Minute

// A subject is a running program with a heap of some shape.
type subject struct {
	Live, Objects float64 // as its own collector counts them

	cmd     *exec.Cmd
	input   io.WriteCloser
	answers *json.Decoder
}

func start(ctx context.Context, shape string, mib int) (*subject, error) {
	binary, err := testenv.Build(harness.Module + "/bench/heap/subject")
	if err != nil {
		return nil, err
	}
	s := &subject{cmd: exec.CommandContext(ctx, binary, shape, strconv.Itoa(mib))}
	s.cmd.Stderr = os.Stderr
	output, outputErr := s.cmd.StdoutPipe()
	s.input, err = s.cmd.StdinPipe()
	if err = errors.Join(err, outputErr, s.cmd.Start()); err != nil {
		return nil, err
	}
	s.answers = json.NewDecoder(output)
	if err := s.answers.Decode(s); err != nil {
		s.stop()
		return nil, fmt.Errorf("building the heap %q: %w", shape, err)
	}
	return s, nil
}

// collect returns the CPU seconds of one collection.
func (s *subject) collect() (seconds float64, err error) {
	if _, err = fmt.Fprintln(s.input); err == nil {
		err = s.answers.Decode(&seconds)
	}
	return seconds, err
}

func (s *subject) stop() {
	s.input.Close()
	_ = s.cmd.Wait() // a failure has shown in its answers
}
