//go:build unix

package watch

import (
	"context"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

const controlC, controlD, controlZ, controlBackslash = 3, 4, 26, 28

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
				t.suspend()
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
