//go:build unix

package watch

import (
	"context"
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	// The other screen, no cursor, and no wrapping, which a wide character in a name would cause.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leaveScreen = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l"
)

// A terminal is ours between enter and leave. If it has gone, draw says so, and the other errors do not matter.
type terminal struct {
	in, out *os.File

	mu      sync.Mutex
	entered bool
	was     *term.State // nil if in is no terminal
}

func (t *terminal) enter() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.was, _ = term.MakeRaw(int(t.in.Fd()))
	t.entered = true
	_, _ = t.out.WriteString(enterScreen)
}

func (t *terminal) leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entered {
		_, _ = t.out.WriteString(leaveScreen)
		if t.was != nil {
			_ = term.Restore(int(t.in.Fd()), t.was)
		}
	}
	t.entered = false
}

// suspend stops the process, unless no shell could resume it, as under kubectl exec.
func (t *terminal) suspend() {
	session, _ := unix.Getsid(0)
	if group, _ := unix.Getpgid(0); group != session {
		t.leave()
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	}
}

// draw writes over the last frame, since clearing it first would flicker.
func (t *terminal) draw(v *view, state State) (ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.entered {
		return true
	}
	width, height, _ := term.GetSize(int(t.out.Fd()))
	if width <= 0 || height <= 0 {
		width, height = 80, 24 // a serial line, or docker exec at its start
	}
	v.resize(width-1, height) // erasing from the last column would take its character
	_, err := t.out.WriteString("\x1b[H" + strings.Join(v.frame(state), "\x1b[K\r\n") + "\x1b[J")
	return err == nil
}

// keys delivers what is typed. Its goroutine may outlast ctx by one key.
func (t *terminal) keys(ctx context.Context) <-chan byte {
	keys := make(chan byte)
	if term.IsTerminal(int(t.in.Fd())) {
		go func() {
			for key := make([]byte, 1); ctx.Err() == nil; {
				if _, err := t.in.Read(key); err != nil {
					return
				}
				select {
				case keys <- key[0]:
				case <-ctx.Done():
				}
			}
		}()
	}
	return keys
}
