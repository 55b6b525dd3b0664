//go:build amd64 || arm64

package inspect_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect"
)

// The test binary can stand in for the command, to be killed or to run as another user.
func TestMain(m *testing.M) {
	pid, err := strconv.Atoi(os.Getenv("INSPECT_PID"))
	if err != nil {
		os.Exit(m.Run())
	}
	p, err := inspect.Open(pid)
	if err == nil {
		_, err = p.Heap(context.Background(), inspect.Options{Stop: true, Progress: func(inspect.Progress) {
			fmt.Println("paused")
			time.Sleep(time.Hour)
		}})
	}
	fmt.Println(err)
}

// stopped returns how many of a process's threads are stopped, and how many it has.
func stopped(pid int) (stopped, all int) {
	tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, task := range tasks {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/stat", pid, task.Name()))
		if strings.Contains(strings.ToLower(string(stat)), ") t ") {
			stopped++
		}
	}
	return stopped, len(tasks)
}

func openAtOnce(t *testing.T, binary string) {
	cmd := exec.Command(binary)
	cmd.Env = []string{"PLANTED_SMALL=1", "PLANTED_SECRET=" + secret}
	must(cmd.StdinPipe())(t)
	must(0, cmd.Start())(t)
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	for t.Context().Err() == nil {
		if p, err := inspect.Open(cmd.Process.Pid); !errors.Is(err, inspect.ErrStarting) {
			defer must(p, err)(t).Close()
			must(p.Figures())(t)
			return
		}
	}
}

func TestSafety(t *testing.T) {
	t.Parallel()
	binary := build{}.make(t)
	t.Run("a program that is starting can be opened in a moment", func(t *testing.T) {
		for range 5 {
			openAtOnce(t, binary)
		}
	})
	p := start(t, binary)
	pid := p.cmd.Process.Pid
	standIn := func(t *testing.T, attributes *syscall.SysProcAttr) (*exec.Cmd, string) {
		cmd := exec.Command("/proc/self/exe")
		cmd.Env, cmd.SysProcAttr = []string{fmt.Sprint("INSPECT_PID=", pid)}, attributes
		output := bufio.NewReader(must(cmd.StdoutPipe())(t))
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		return cmd, must(output.ReadString('\n'))(t)
	}
	t.Run("a walk that is refused at any point says so", func(t *testing.T) {
		for granted, refused := 0, true; refused; granted += 1 + granted/2 {
			process, asked := must(inspect.Open(pid))(t), 0
			process.Ration(func(int64) bool { asked++; return asked <= granted })
			_, err := process.Holders(t.Context(), inspect.Bounds{Room: func() int64 { return 1 << 30 }})
			if refused = asked > granted; refused != errors.Is(err, inspect.ErrNoRoom) || !refused && err != nil {
				t.Errorf("granted %d of %d: %v", granted, asked, err)
			}
			process.Close()
		}
	})
	p.ask(t, "churn", new(int))

	t.Run("a busy program is not paused", func(t *testing.T) {
		report := must(p.Heap(t.Context(), inspect.Options{Progress: func(inspect.Progress) {
			if n, _ := stopped(pid); n > 0 {
				t.Errorf("%d threads are stopped", n)
			}
		}}))(t)
		// On a slow machine the map's entries are freed and their slots reused during the walk, and the report must say so.
		warned := strings.Contains(strings.Join(report.Notes, ""), "collected garbage while it was read")
		for name := range holders {
			if h := p.find(report, name); !near(h.Bytes, p.Sizes[name], 0.1) && (name != "map" || !warned || h.Bytes == 0) {
				t.Errorf("%s has %d bytes, want %d", name, h.Bytes, p.Sizes[name])
			}
		}
	})
	t.Run("a pause stops every thread, and ends", func(t *testing.T) {
		report, err := p.Heap(t.Context(), inspect.Options{Stop: true, Progress: func(inspect.Progress) {
			if n, all := stopped(pid); n != all {
				t.Errorf("%d of %d threads are stopped", n, all)
			}
		}})
		if errors.Is(err, inspect.ErrPermission) {
			t.Skip(err)
		}
		if h := p.find(must(report, err)(t), "map"); !near(h.Bytes, p.Sizes["map"], 0.03) || report.PausedSeconds <= 0 {
			t.Errorf("the map has %d bytes of %d after a pause of %v s", h.Bytes, p.Sizes["map"], report.PausedSeconds)
		}
		p.ask(t, "ping", new(int))
	})
	t.Run("a pause ends if we are killed", func(t *testing.T) {
		cmd, line := standIn(t, nil)
		if strings.Contains(line, inspect.ErrPermission.Error()) {
			t.Skip(line) // Yama lets only a parent in
		}
		if n, all := stopped(pid); line != "paused\n" || n != all {
			t.Fatalf("%d of %d threads are stopped, and it said %q", n, all, line)
		}
		must(0, cmd.Process.Kill())(t)
		p.ask(t, "stats", p) // a collection needs every thread
	})
	t.Run("another user is refused", func(t *testing.T) {
		if os.Getuid() != 0 {
			t.Skip("needs root, to be another user")
		}
		const nobody = 65534
		if _, line := standIn(t, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}); !strings.Contains(line, "same user") {
			t.Errorf("it said %q", line)
		}
	})
	t.Run("a walk can be cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if _, err := p.Heap(ctx, inspect.Options{Progress: func(inspect.Progress) { cancel() }}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("an exit midway gives no figures", func(t *testing.T) {
		_, heapErr := p.Heap(t.Context(), inspect.Options{Progress: func(progress inspect.Progress) {
			if progress.Done > 0 {
				p.kill()
			}
		}})
		_, figuresErr := p.Figures()
		_, profileErr := p.Profile()
		_, goroutinesErr := p.Process.Goroutines()
		for _, err := range []error{heapErr, figuresErr, profileErr, goroutinesErr} {
			if !errors.Is(err, inspect.ErrExited) {
				t.Errorf("got %v", err)
			}
		}
		if _, err := inspect.Open(pid); !errors.Is(err, inspect.ErrNoProcess) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnotherProgramIsRefused(t *testing.T) {
	cmd := exec.Command("cat")
	input, output := must(cmd.StdinPipe())(t), bufio.NewReader(must(cmd.StdoutPipe())(t))
	must(0, cmd.Start())(t)
	must(fmt.Fprintln(input))(t)
	must(output.ReadByte())(t) // it has started
	_, err := inspect.Open(cmd.Process.Pid)
	input.Close()
	if _ = cmd.Wait(); !errors.Is(err, inspect.ErrNotGo) || !strings.Contains(err.Error(), "its child") {
		t.Errorf("got %v", err)
	}
}
