//go:build unix

package watch

import (
	"context"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"
)

const (
	// The other screen, no cursor, and no wrapping, which a wide character in a name would cause.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leaveScreen = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l"

	controlC, controlD, controlZ, controlBackslash = 3, 4, 26, 28
)

// CanDraw reports whether [Screen] can use out.
func CanDraw(out *os.File, getenv func(string) string) bool {
	return term.IsTerminal(int(out.Fd())) && getenv("TERM") != "dumb"
}

// Screen draws on a terminal until q is pressed or ctx is done, also after the target has ended. It leaves the terminal
// as it was, with the last figures as plain lines. If in is no terminal, it reads no keys.
func Screen(ctx context.Context, target Target, in, out *os.File, opts Options) error {
	state, err := target.Look(ctx)
	if err != nil {
		return err
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)

	t := &terminal{in: in, out: out}
	t.enter()
	ctx, cancel := context.WithCancel(ctx)
	states := make(chan State)
	var looking sync.WaitGroup
	looking.Go(func() {
		defer t.leave() // also in a panic
		follow(ctx, target, opts.Interval, states)
	})
	defer func() {
		cancel()
		t.leave()
		looking.Wait()
		_, _ = io.WriteString(out, news(State{}, state)) // the terminal may be gone
	}()

	keys, v := t.keys(ctx), &view{Options: opts, whole: !state.Running}
	for t.draw(v, state) {
		select {
		case <-ctx.Done():
			return nil
		case state = <-states:
		case key := <-keys:
			switch key {
			case 'q', 'Q', controlC, controlD, controlBackslash:
				return nil
			case 'z', 'Z':
				v.whole = !v.whole
			case controlZ:
				_ = syscall.Kill(0, syscall.SIGTSTP) // as the terminal would have
			}
		case s := <-signals:
			switch s {
			case syscall.SIGHUP, syscall.SIGQUIT:
				return nil
			case syscall.SIGTSTP:
				t.leave()
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			case syscall.SIGCONT:
				t.leave() // after SIGSTOP the shell has put its own settings back
				t.enter()
			}
		}
	}
	return nil
}

// follow looks on a goroutine of its own, so that a slow server holds up no key.
func follow(ctx context.Context, target Target, interval time.Duration, states chan<- State) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for sleep(ctx, ticker) {
		if state, err := target.Look(ctx); err == nil && ctx.Err() == nil {
			select {
			case states <- state:
			case <-ctx.Done():
			}
		}
	}
}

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
