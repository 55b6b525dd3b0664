//go:build unix

package supervise

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// A signal for a whole process group (kill %1, timeout) or cgroup (systemd) reaches the child by itself, and many
// programs take a second one as an order to quit at once. Its siginfo is that of a signal for us alone, so only a third
// process can tell the two apart: nobody signals that one but as a member of our group. It is a shell, since
// "killall headroom" must not match it.

const (
	// sweepTime is for systemd, which signals the main process first and then the rest, one by one.
	sweepTime = 50 * time.Millisecond
	// answerTime bounds the wait for a witness that is stopped.
	answerTime = time.Second
	// sightingLife keeps a signal that the witness alone got from cancelling a later one of ours.
	sightingLife = 250 * time.Millisecond
)

var witnessed = []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTERM}

// A witness is an idle process in our group that reports the signals it gets. A nil one sees none, so in any doubt a
// signal is forwarded.
type witness struct {
	process   *os.Process
	questions *os.File
	lines     chan sighting // closed when it has ended
	unmatched map[syscall.Signal]time.Time
}

// A sighting of signal 0 is the answer to a question, and follows all that came before the question.
type sighting struct {
	sig syscall.Signal
	at  time.Time
}

// startWitness returns nil where there is no shell, and for PID 1, which a container's runtime signals alone.
func startWitness() *witness {
	if runtime.GOOS != "linux" || os.Getpid() == 1 {
		return nil
	}
	stdin, questions, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		questions.Close()
		return nil
	}
	defer stdout.Close()
	files := make([]*os.File, slices.Max(openDescriptors())+1) // a nil closes what it would inherit
	files[0], files[1] = stdin, stdout
	process, err := os.StartProcess(shell, []string{"sh"}, &os.ProcAttr{Dir: "/", Env: []string{}, Files: files})
	if err != nil {
		questions.Close()
		output.Close()
		return nil
	}
	w := &witness{process, questions, make(chan sighting, lastSignal), map[syscall.Signal]time.Time{}}
	go func() {
		defer output.Close()
		defer close(w.lines)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if n, err := strconv.Atoi(lines.Text()); err == nil {
				w.lines <- sighting{syscall.Signal(n), time.Now()}
			}
		}
	}()
	return w
}

// arm sets the traps. An earlier signal ends the witness, so that all are forwarded.
func (w *witness) arm() {
	if w == nil {
		return
	}
	script := "trap '' TSTP TTIN TTOU; "
	for _, sig := range witnessed {
		script += fmt.Sprintf("trap 'echo %d; cut=1' %[1]d; ", sig)
	}
	// A read that fails was cut short by a signal, or else we are gone.
	fmt.Fprintln(w.questions, script+`while cut=; do if read x; then echo 0; elif [ -z "$cut" ]; then exit; fi; done`)
}

// sawToo reports whether the witness also got a signal that we just did. Each of its signals stands for one of ours.
func (w *witness) sawToo(sig syscall.Signal) bool {
	if w == nil || !slices.Contains(witnessed, sig) {
		return false
	}
	since := time.Now().Add(-sightingLife)
	defer delete(w.unmatched, sig)
	swept, giveUp := time.After(sweepTime), time.After(answerTime)
	for w.unmatched[sig].Before(since) {
		select {
		case line, alive := <-w.lines:
			if !alive || line.sig == 0 && swept == nil {
				return false
			}
			w.unmatched[line.sig] = line.at
		case <-swept:
			swept = nil
			fmt.Fprintln(w.questions) // If it fails, lines is closed.
		case <-giveUp:
			return false
		}
	}
	return true
}

// end leaves no process behind. The errors are those of one that has ended already.
func (w *witness) end() {
	if w != nil {
		_ = w.process.Kill()
		_, _ = w.process.Wait()
		w.questions.Close()
	}
}
