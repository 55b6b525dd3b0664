//go:build unix

package supervise

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	shell       = "/bin/sh"
	defaultPath = "/usr/local/bin:/usr/bin:/bin"
)

// Exec replaces this process with the command, using only its Args and Env. It returns only with a [*StartError].
func Exec(cmd Command) error {
	return launch(cmd.Args, func(path string, args []string) error {
		return syscall.Exec(path, args, cmd.environ())
	})
}

// launch finds the program as a shell would, and hands it to execute.
func launch(args []string, execute func(path string, args []string) error) error {
	if len(args) == 0 {
		return &StartError{Err: errNotInPath}
	}
	path, err := findProgram(args[0])
	if err != nil {
		return &StartError{args[0], err}
	}
	err = execute(path, args)
	if err == syscall.ENOEXEC && isText(path) {
		// POSIX: a script with no #! line is for the shell.
		if execute(shell, append([]string{shell, "--", path}, args[1:]...)) == nil {
			return nil
		}
	}
	if err != nil {
		return &StartError{args[0], explainExecError(path, err)}
	}
	return nil
}

// findProgram differs from exec.LookPath as a shell does: it accepts a relative directory in PATH, and settles for a
// file that may not be executed, so that the error is 126 and not 127.
func findProgram(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	searchPath, ok := os.LookupEnv("PATH")
	if !ok {
		searchPath = defaultPath
	}
	forbidden := ""
	for dir := range strings.SplitSeq(searchPath, ":") {
		path := cmp.Or(dir, ".") + "/" + name
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			continue
		}
		if unix.Access(path, unix.X_OK) == nil {
			return path, nil
		}
		forbidden = cmp.Or(forbidden, path)
	}
	if forbidden == "" {
		return "", errNotInPath
	}
	return forbidden, nil
}

func isText(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 128)
	n, _ := file.Read(head) // An empty script is a script too.
	firstLine, _, _ := bytes.Cut(head[:n], []byte("\n"))
	return !bytes.Contains(firstLine, []byte{0})
}

func explainExecError(path string, err error) error {
	info, statErr := os.Stat(path)
	switch {
	case err == syscall.ENOENT && statErr == nil:
		return notFound("its interpreter is missing; check its #! line or, for a Go binary, build it with CGO_ENABLED=0")
	case err == syscall.ENOENT, err == syscall.ENOTDIR:
		return notFound("no such file; check the path")
	case statErr == nil && info.IsDir():
		return errors.New("is a directory; name the program in it")
	case err == syscall.EACCES:
		return fmt.Errorf("%w; it needs chmod +x, and a mount without noexec", err)
	case err == syscall.ENOEXEC:
		return fmt.Errorf("%w; build it for this system and processor", err)
	}
	return err
}
