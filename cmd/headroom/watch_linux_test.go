package main

import (
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A watchedScreen is what headroom watch has written and a test has not yet seen.
type watchedScreen struct {
	mu     sync.Mutex
	unseen string
	redraw func() // if set, has the whole screen drawn again: otherwise only the cells that change are written
}

func (s *watchedScreen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unseen += string(p)
	return len(p), nil
}

func (s *watchedScreen) await(t *testing.T, text string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		s.mu.Lock()
		seen, rest, found := strings.Cut(s.unseen, text)
		if found {
			s.unseen = rest
		}
		s.mu.Unlock()
		if found {
			return
		}
		if s.redraw != nil {
			s.redraw()
			time.Sleep(100 * time.Millisecond)
		}
		if time.Now().After(deadline) {
			t.Fatalf("no %q in %q", text, seen[max(len(seen)-3000, 0):])
		}
	}
}

func startWatched(t *testing.T, cmd *exec.Cmd) *exec.Cmd {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd
}

func TestWatchOutlivesItsTargetAndRestoresTheTerminal(t *testing.T) {
	for name, stop := range map[string]func(keys io.Writer, p *os.Process){
		"q":       func(keys io.Writer, _ *os.Process) { _, _ = io.WriteString(keys, "q") },
		"Ctrl-C":  func(keys io.Writer, _ *os.Process) { _, _ = io.WriteString(keys, "\x03") },
		"SIGTERM": func(_ io.Writer, p *os.Process) { _ = p.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			control, terminal, err := pty.Open()
			if err != nil {
				t.Skip("no terminal can be opened:", err)
			}
			defer control.Close()
			defer terminal.Close()
			settings := func() unix.Termios {
				got, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
				if err != nil {
					t.Fatal(err)
				}
				return *got
			}
			before, screen := settings(), new(watchedScreen)
			go io.Copy(screen, control)

			// Its argument is its own, so that no other process is taken for its restart.
			lifetime := "600." + strconv.Itoa(os.Getpid())
			target := startWatched(t, exec.Command("sleep", lifetime))
			watch := exec.Command("headroom", "watch", "--interval", "20ms", "--limit", "64m", strconv.Itoa(target.Process.Pid))
			watch.Stdin, watch.Stdout, watch.Stderr, watch.Env = terminal, terminal, terminal, append(os.Environ(), "TERM=screen")
			watch.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
			startWatched(t, watch)
			screen.await(t, "q quit")
			if settings() == before {
				t.Error("the terminal is not in raw mode")
			}
			_, _ = io.WriteString(control, "\x1a") // with no shell to resume it, Ctrl-Z must not stop it
			size := pty.Winsize{Cols: 200, Rows: 50}
			screen.redraw = func() {
				size.Cols ^= 1
				if err := pty.Setsize(control, &size); err != nil {
					t.Fatal(err)
				}
			}
			screen.await(t, strings.Repeat("─", 150))

			_, _ = target.Process.Kill(), target.Wait()
			screen.await(t, "the program ended")
			next := startWatched(t, exec.Command("sleep", lifetime))
			screen.await(t, "(PID "+strconv.Itoa(next.Process.Pid)+")")

			screen.redraw = nil
			stop(control, watch.Process)
			screen.await(t, "\x1b[?1049l")
			screen.await(t, "\x1b[?25h")
			screen.await(t, " rss=")
			if err := watch.Wait(); err != nil || settings() != before {
				t.Errorf("it ended with %v and the settings %+v, which were %+v", err, settings(), before)
			}
		})
	}
}

func TestWatchInAPipeEndsWithItsTarget(t *testing.T) {
	target, screen := startWatched(t, exec.Command("sleep", "600")), new(watchedScreen)
	watch := exec.Command("headroom", "watch", "--interval", "20ms", "--limit", "64m", strconv.Itoa(target.Process.Pid))
	watch.Stdout, watch.Stderr = screen, screen
	startWatched(t, watch)
	screen.await(t, " limit=64MiB")
	_, _ = target.Process.Kill(), target.Wait()
	screen.await(t, "# the program ended\n")
	if err := watch.Wait(); err != nil {
		t.Error(err)
	}
}
