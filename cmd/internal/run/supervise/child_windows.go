package supervise

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Run runs the command and waits for it. When ctx ends, it kills the child and returns the result so far with ctx's
// error. A failure to start is a [*StartError].
func Run(ctx context.Context, cmd Command) (Result, error) {
	if len(cmd.Args) == 0 {
		return Result{}, &StartError{Err: errNotInPath}
	}
	child := exec.CommandContext(ctx, cmd.Args[0], cmd.Args[1:]...)
	streams := cmd.streams()
	child.Env, child.Stdin, child.Stdout, child.Stderr = cmd.environ(), streams[0], streams[1], streams[2]

	started := time.Now()
	if err := child.Start(); err != nil {
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			err = errNotInPath
		}
		return Result{}, &StartError{cmd.Args[0], err}
	}
	if cmd.OnStart != nil {
		cmd.OnStart(child.Process.Pid)
	}
	// A handle of our own keeps the child's counters readable after it has ended.
	handle, handleErr := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(child.Process.Pid))
	if handleErr == nil {
		defer windows.CloseHandle(handle)
	}
	if err := child.Wait(); child.ProcessState == nil {
		return Result{}, err
	}

	state := child.ProcessState
	result := Result{Status: state.ExitCode(), Elapsed: time.Since(started), CPU: state.UserTime() + state.SystemTime()}
	if handleErr == nil {
		result.Peak = peakWorkingSet(handle)
	}
	result.Largest = Process{filepath.Base(cmd.Args[0]), result.Peak}
	return result, ctx.Err()
}

// Wrap runs the command on behalf of this process. When the child has ended it calls report, and then ends this
// process with the same status. It returns only an error, such as a [*StartError].
func Wrap(cmd Command, report func(Result)) error {
	// The console tells the child itself; we only have to outlive it.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	result, err := Run(context.Background(), cmd)
	if err != nil {
		return err
	}
	report(result)
	os.Exit(result.Status)
	return nil
}

// Exec wraps the command silently, since Windows cannot replace a process.
func Exec(cmd Command) error { return Wrap(cmd, func(Result) {}) }

// SurviveBrokenPipes does nothing on Windows, where a write to a closed pipe only fails.
func SurviveBrokenPipes() {}

func peakWorkingSet(process windows.Handle) int64 {
	var counters struct { // PROCESS_MEMORY_COUNTERS
		size, _        uint32
		peakWorkingSet uintptr
		_              [7]uintptr
	}
	counters.size = uint32(unsafe.Sizeof(counters))
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")
	if ok, _, _ := query.Call(uintptr(process), uintptr(unsafe.Pointer(&counters)), uintptr(counters.size)); ok == 0 {
		return 0
	}
	return int64(counters.peakWorkingSet)
}

// HoldWaits has nothing to hold on Windows.
func HoldWaits() (release func()) { return func() {} }
