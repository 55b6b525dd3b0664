package testenv

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
)

// A janitor is a shell that makes something and removes it once its standard
// input closes. That happens however this process ends, so it also cleans up
// after Ctrl-C, a test's timeout and SIGKILL, where no deferred call runs.
type janitor struct {
	made   string // the one line that the making printed
	cmd    *exec.Cmd
	stdin  io.Closer
	stderr bytes.Buffer
}

// startJanitor runs the command create, and later the shell command remove
// with create's output as its last argument.
func startJanitor(create []string, remove string) (*janitor, error) {
	script := `trap '' PIPE; made=$("$@") || exit; echo "$made"; read -r _; ` + remove + ` "$made" >/dev/null`
	j := &janitor{cmd: exec.Command("sh", append([]string{"-c", script, "rig-janitor"}, create...)...)}
	j.cmd.Stderr = &j.stderr
	leaveProcessGroup(j.cmd)
	var err error
	if j.stdin, err = j.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := j.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := j.cmd.Start(); err != nil {
		return nil, fmt.Errorf("testenv: %w", err)
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		j.cleanUp()
		return nil, fmt.Errorf("testenv: %s: %s", strings.Join(create[:2], " "), bytes.TrimSpace(j.stderr.Bytes()))
	}
	j.made = strings.TrimSpace(line)
	return j, nil
}

// cleanUp removes what was made and waits until it is gone.
func (j *janitor) cleanUp() error {
	j.stdin.Close()
	if err := j.cmd.Wait(); err != nil {
		return fmt.Errorf("testenv: removing %s: %w: %s", j.made, err, bytes.TrimSpace(j.stderr.Bytes()))
	}
	return nil
}

var scratchRoot = sync.OnceValues(func() (*janitor, error) {
	return startJanitor([]string{"mktemp", "-d"}, "rm -rf")
})

// scratchDir makes a directory that lasts no longer than this process.
func scratchDir() (string, error) {
	root, err := scratchRoot()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(root.made, "rig")
}
