package memory

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestAPauseEndsAtItsLimitWithoutItsCaller(t *testing.T) {
	cat := exec.Command("cat")
	in, _ := cat.StdinPipe()
	out, _ := cat.StdoutPipe()
	if err := cat.Start(); err != nil {
		t.Skip(err)
	}
	defer cat.Wait()
	defer cat.Process.Kill()
	const limit = 300 * time.Millisecond
	began := time.Now()
	pause, err := Stop(cat.Process.Pid, limit)
	if err != nil {
		t.Skip(err)
	}
	in.Write([]byte{1})
	if _, err := out.Read(make([]byte, 1)); err != nil || time.Since(began) < limit {
		t.Errorf("it answered after %v: %v", time.Since(began), err)
	}
	<-pause.Ended()
	if _, expired := pause.Resume(); !expired {
		t.Error("the pause does not say that it expired")
	}
}

// An exec waits for the tracer to collect the threads that it ends, and the next seize waits for the exec.
func TestAPauseAndAnExecDoNotWaitForEachOther(t *testing.T) {
	const variable = "EXEC_WHEN_TRACED"
	if os.Getenv(variable) != "" {
		execWhenTraced("/bin/sh", "-c", "exit 7")
	}
	for range 5 {
		child := exec.Command(os.Args[0], "-test.run="+t.Name())
		child.Env = append(os.Environ(), variable+"=1")
		out, _ := child.StdoutPipe()
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		out.Read(make([]byte, 1))
		hung := time.AfterFunc(time.Minute/2, func() { child.Process.Kill() })
		pause, err := Stop(child.Process.Pid, time.Minute)
		if err == nil {
			pause.Resume()
		}
		if child.Wait(); !hung.Stop() || child.ProcessState.ExitCode() != 7 {
			t.Fatalf("it ended with %v, after a pause with the error %v", child.ProcessState, err)
		}
	}
}

// execWhenTraced has its last thread call exec once its first is traced, or after a second.
func execWhenTraced(args ...string) {
	var started sync.WaitGroup
	for range 300 {
		started.Add(1)
		go func() {
			runtime.LockOSThread()
			started.Done()
			time.Sleep(time.Hour)
		}()
	}
	started.Wait()
	go func() {
		runtime.LockOSThread()
		os.Stdout.Write([]byte{1})
		for began := time.Now(); time.Since(began) < time.Second; {
			if status, _ := os.ReadFile("/proc/self/status"); !bytes.Contains(status, []byte("TracerPid:\t0\n")) {
				break
			}
		}
		panic(syscall.Exec(args[0], args, nil))
	}()
	time.Sleep(time.Hour)
}

func TestAProcessThatHasEndedIsNotTakenToForbidAPause(t *testing.T) {
	child := exec.Command("true")
	if err := child.Start(); err != nil {
		t.Skip(err)
	}
	defer child.Wait()
	if err := unix.Waitid(unix.P_PID, child.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil); err != nil {
		t.Skip(err)
	}
	if _, err := Stop(child.Process.Pid, time.Second); err != unix.ESRCH {
		t.Errorf("got %v", err)
	}
}
