package steer

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/run/control"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
)

type fakeSwitch struct {
	err   error
	calls []string
}

func (f *fakeSwitch) StopWorld() error { f.calls = append(f.calls, "stop"); return f.err }
func (f *fakeSwitch) MarkOnAll() error { f.calls = append(f.calls, "all"); return nil }
func (f *fakeSwitch) Set(control.Word, int64) error {
	f.calls = append(f.calls, "off")
	return nil
}

func TestASwitchThatFailsIsTriedLessAndLessOften(t *testing.T) {
	var w world
	f := &fakeSwitch{err: os.ErrPermission}
	for tick := range time.Duration(8) {
		w.set(f, tick > 0, tick*firstRetry)
	}
	w.set(f, false, time.Minute)
	if got := strings.Join(f.calls, " "); got != "stop stop all stop all all all off" || w.awaitsGap || w.stops {
		t.Errorf("%s, leaving %+v", got, w)
	}
	f.err = control.ErrCollecting
	if w.set(f, true, time.Minute); !w.awaitsGap || w.stops {
		t.Errorf("during a collection: %+v", w)
	}
	f.err = nil
	if w.set(f, true, time.Minute); w.awaitsGap || !w.stops || w.failures != 0 {
		t.Errorf("after it: %+v", w)
	}
}

func TestARefusedPauseIsToldOnce(t *testing.T) {
	for err, want := range map[error]int{syscall.EPERM: 1, os.ErrDeadlineExceeded: 0, control.ErrForeign: 0} {
		told := 0
		r := newReport(Options{Say: func(note supervise.Note) { told += strings.Count(note.Text, "ptrace") }})
		p := &program{Program: &control.Program{Name: "app"}}
		for minute := range time.Duration(3) {
			p.world.set(&fakeSwitch{err: err}, true, minute*time.Minute)
			r.tick(p)
		}
		if r.summary(); told != want {
			t.Errorf("%v was told %d times", err, told)
		}
	}
}
