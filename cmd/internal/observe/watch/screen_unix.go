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

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Screen draws on a terminal until q is pressed or ctx is done, also after the target has ended. It leaves the terminal
// as it was, with the last figures as plain lines. If in is no terminal, it reads no keys.
func Screen(ctx context.Context, target Target, in, out *os.File, opts Options) error {
	state, err := target.Poll(ctx)
	if err != nil {
		return err
	}
	var keys io.Reader
	if term.IsTerminal(int(in.Fd())) {
		keys = in
	}
	s := &screen{view: view{Options: opts, whole: !state.Running}, state: state}
	s.program = tea.NewProgram(s, tea.WithInput(keys), tea.WithOutput(out), tea.WithoutSignalHandler(), tea.WithFPS(20))

	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGQUIT)
	var senders sync.WaitGroup
	senders.Go(func() { s.sendSignals(ctx) })
	senders.Go(func() { // apart, so that a slow server holds up no key
		defer func() {
			if ctx.Err() == nil { // a panic, which must not leave the terminal raw
				s.program.Kill()
			}
		}()
		ticker := time.NewTicker(opts.Interval)
		defer ticker.Stop()
		for sleep(ctx, ticker) {
			if state, err := target.Poll(ctx); err == nil && ctx.Err() == nil {
				s.program.Send(state)
			}
		}
	})
	_, err = s.program.Run()
	stop()
	senders.Wait()
	_, _ = io.WriteString(out, changedLines(State{}, s.state)) // the terminal may be gone
	return err
}

// A screen is the model of the terminal's program.
type screen struct {
	view
	state    State
	program  *tea.Program
	released bool // the terminal is the shell's
}

// sendSignals passes on those of job control, which Bubble Tea does not watch, and ends the program with ctx.
func (s *screen) sendSignals(ctx context.Context) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTSTP, syscall.SIGCONT)
	defer signal.Stop(signals)
	for {
		select {
		case sig := <-signals:
			s.program.Send(sig)
		case <-ctx.Done():
			s.program.Quit()
			return
		}
	}
}

func (s *screen) Init() tea.Cmd { return nil }

func (s *screen) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch m := message.(type) {
	case State:
		s.state = m
	case tea.WindowSizeMsg:
		if m.Width <= 0 || m.Height <= 0 { // a serial line, or docker exec at its start
			return s, func() tea.Msg { return tea.WindowSizeMsg{Width: 80, Height: 24} }
		}
		s.resize(m.Width-1, m.Height)
	case tea.KeyPressMsg:
		switch m.String() {
		case "q", "Q", "ctrl+c", "ctrl+d", `ctrl+\`:
			return s, tea.Quit
		case "z", "Z":
			s.whole = !s.whole
		case "ctrl+z":
			_ = syscall.Kill(0, syscall.SIGTSTP) // as the terminal would have
		}
	case syscall.Signal:
		s.followJob(m)
	}
	return s, nil
}

// followJob gives the terminal up before a stop, and takes it again after any: the shell has put its own settings back.
func (s *screen) followJob(sig syscall.Signal) {
	session, _ := unix.Getsid(0)
	if group, _ := unix.Getpgid(0); sig == syscall.SIGTSTP && group == session {
		return // no shell could resume us, as under kubectl exec
	}
	if !s.released {
		_ = s.program.ReleaseTerminal() // it fails only if the terminal has gone
	}
	if s.released = sig == syscall.SIGTSTP; s.released {
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	} else {
		_ = s.program.RestoreTerminal()
	}
}

func (s *screen) View() tea.View {
	return tea.View{Content: strings.Join(s.frame(s.state), "\n"), AltScreen: true}
}
