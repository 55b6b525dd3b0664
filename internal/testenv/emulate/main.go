// Command emulate runs a test binary in QEMU, for a host whose kernel refuses 32-bit programs. It is for "go test -exec":
// see .ci/test-386. The machine gets a copy of the module, but no go command.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/headroom/headroom/internal/testenv"
)

// script adds what tests take for granted, and runs the binary in its package's folder.
const script = `mkdir -p /dev/pts /etc /tmp; mount -t devpts devpts /dev/pts; ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin; ln -s fd/1 /dev/stdout; ln -s fd/2 /dev/stderr
echo 127.0.0.1 localhost >/etc/hosts; export HOME=/tmp
cd "/module/$0" && exec /test "$@"`

func main() {
	result, err := emulate(os.Args[1:])
	fmt.Print(result.Stdout)
	fmt.Fprint(os.Stderr, result.Stderr)
	if err != nil {
		fmt.Fprintln(os.Stderr, "emulate:", err)
	}
	if err != nil || !result.OK() {
		os.Exit(1)
	}
}

func emulate(args []string) (testenv.Result, error) {
	if len(args) < 2 {
		return testenv.Result{}, errors.New("usage: emulate MODULE_DIR TEST_BINARY [FLAG...]")
	}
	qemu, err := testenv.QEMU()
	if err != nil {
		return testenv.Result{}, err
	}
	here, err := os.Getwd()
	if err != nil {
		return testenv.Result{}, err
	}
	pkg, err := filepath.Rel(args[0], here)
	if err != nil {
		return testenv.Result{}, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return qemu.Run(ctx, testenv.Spec{
		Command: append([]string{"/bin/sh", "-c", script, pkg}, args[2:]...),
		Mounts:  map[string]string{"/module": args[0], "/test": args[1]},
		RAM:     2047 << 20, Timeout: 30 * time.Minute,
	})
}
