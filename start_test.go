package headroom

import (
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/headroom/headroom/internal/config"
)

func TestStartSteersAndStopRestores(t *testing.T) {
	p := newPod(t)
	descriptors := func() int { entries, _ := os.ReadDir("/proc/self/fd"); return len(entries) }
	open := descriptors()
	stop := p.start(Options{})
	state := Current()
	if !memoryLimitIn(845, 950) || !state.Running || state.Limit != 1000*mib || state.Source != "cgroup-v2" || state.Pressure != Normal {
		t.Errorf("%+v is in force, with %+v", inForce(), state)
	}
	if u := state.Use; u.Total != 100*mib || u.Go == 0 || u.Go+u.Native+u.Others+u.Tmpfs+u.Kernel != u.Total {
		t.Errorf("the use is %+v", u)
	}
	p.wantLoggedOnce(`governing memory" limit_bytes=1048576000 source=cgroup-v2`)

	stop()
	stop()
	if inForce() != defaults || Current() != (State{}) || descriptors() != open {
		t.Errorf("after stop: %+v, %+v, and %d more descriptors", inForce(), Current(), descriptors()-open)
	}
	eventually(t, "our goroutines to end", func() bool {
		stacks := make([]byte, mib)
		return !strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "created by github.com/headroom/headroom")
	})
	if lines := strings.Count(p.logged(), "\n"); lines != 1 {
		t.Errorf("want one line, got:\n%s", p.logged())
	}
}

func TestASecondStartTakesOverUntilItStops(t *testing.T) {
	p := newPod(t)
	stopFirst := p.start(Options{})
	stopSecond := p.start(Options{Limit: 600 * mib})
	if state := Current(); state.Limit != 600*mib || state.Source != "user" || !memoryLimitIn(550, 570) {
		t.Errorf("with the second: %+v", state)
	}
	if stopSecond(); Current().Limit != 1000*mib || !memoryLimitIn(845, 950) {
		t.Errorf("after the second: %+v", Current())
	}
	stopThird := p.start(Options{Limit: 500 * mib})
	if stopFirst(); Current().Limit != 500*mib {
		t.Errorf("after the first, with the third running: %+v", Current())
	}
	if stopThird(); inForce() != defaults {
		t.Errorf("after all: %+v", inForce())
	}
}

func TestStartAndStopFromManyGoroutines(t *testing.T) {
	p := newPod(t)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 5 {
				stop := p.start(Options{})
				cancel := OnPressure(func(State) { Current() })
				if !Current().Running {
					t.Error("not running between Start and stop")
				}
				stop()
				cancel()
			}
		})
	}
	if group.Wait(); inForce() != defaults || Current().Running {
		t.Errorf("left with %+v", inForce())
	}
}

func TestWrongOptionsAreAnError(t *testing.T) {
	for want, opts := range map[string]Options{
		"Options.Limit is 512;": {Limit: 512}, "Options.Reserve is -1;": {Reserve: -1}, "Options.Target": {Target: 1 << 62},
		"more than half": {Limit: 100 * mib, Reserve: 90 * mib},
	} {
		stop, err := Start(opts)
		if err == nil || !strings.Contains(err.Error(), want) || Current().Running {
			t.Errorf("%+v: got %v, want an error with %q", opts, err, want)
		}
		stop()
	}
}

func TestTheEnvironmentBeatsOptionsUnlessItIsWrong(t *testing.T) {
	p := newPod(t)
	p.env["HEADROOM_LIMIT"], p.env["HEADROOM_RESERVE"] = "400m", "a little"
	p.start(Options{Limit: 800 * mib, Reserve: 100 * mib})
	if Current().Limit != 400*mib || !memoryLimitIn(290, 300) {
		t.Errorf("%+v", Current())
	}
	p.start(Options{Logger: quiet})() // handing back must not warn again
	p.wantLoggedOnce("HEADROOM_RESERVE")
}

func TestOffDoesNothing(t *testing.T) {
	p := newPod(t)
	p.env["HEADROOM"] = "off"
	if p.start(Options{}); inForce() != defaults || Current().Running || p.logged() != "" {
		t.Errorf("%+v, %+v, %q", inForce(), Current(), p.logged())
	}
}

func TestObserveChangesNothing(t *testing.T) {
	p := newPod(t)
	p.env["HEADROOM"] = "observe"
	p.start(Options{})
	p.setUse(995)
	eventually(t, "Critical", func() bool { return Current().Pressure == Critical })
	state := Current()
	if inForce() != defaults || state.Settings != defaults || !state.Observing || state.Wanted.MemoryLimit > 200*mib ||
		state.Adjustments < 2 || state.Collections != 0 {
		t.Errorf("%+v is in force, with %+v", inForce(), state)
	}
	p.wantLoggedOnce("not applied")
	p.wantLoggedOnce("would set")
}

func TestAnUnknownModeChangesNothing(t *testing.T) {
	p := newPod(t)
	p.env["HEADROOM"] = "dry-run"
	if p.start(Options{}); inForce() != defaults {
		t.Errorf("%+v is in force", inForce())
	}
	p.wantLoggedOnce("dry-run")
	p.wantLoggedOnce("not applied")
}

func TestAReserveWithoutItsUnitKeepsTheMargin(t *testing.T) {
	p := newPod(t)
	p.env["HEADROOM_RESERVE"], p.root = "10", t.TempDir()
	if p.start(Options{Limit: 1000 * mib, Reserve: 5}); !memoryLimitIn(950, 950) {
		t.Errorf("%+v is in force", inForce())
	}
	p.wantLoggedOnce("has no unit")
	p.wantLoggedOnce("Options.Reserve is only 5 B")
}

func TestAFolderWithNoRecorderIsAWarning(t *testing.T) {
	p := newPod(t)
	p.env["HEADROOM_DIR"] = "recordings"
	p.start(Options{})
	p.wantLoggedOnce("recorder.StartWithGovernor")
}

func TestWhoseSettingsWin(t *testing.T) {
	set := Settings{MemoryLimit: 300 * mib, GCPercent: 50}
	inherited := map[string]string{"GOMEMLIMIT": "300MiB", "GOGC": "50"}
	for name, c := range map[string]struct {
		before                 Settings
		env                    map[string]string
		mode, marker           string
		keepLimit, keepPercent bool
	}{
		"from the environment":      {before: set, env: inherited, keepLimit: true, keepPercent: true},
		"the defaults, spelled out": {before: defaults, env: map[string]string{"GOMEMLIMIT": "off", "GOGC": "100"}, keepLimit: true, keepPercent: true},
		"no limit, as a number":     {before: defaults, env: map[string]string{"GOMEMLIMIT": "9223372036854775807"}, keepLimit: true},
		"from code":                 {before: set, keepLimit: true, keepPercent: true},
		"forced":                    {before: set, env: inherited, mode: "force"},
		"forced, but from code":     {before: set, mode: "force", keepLimit: true, keepPercent: true},
		"from headroom run":         {before: set, env: inherited, marker: "300MiB", keepPercent: true},
		"changed below run":         {before: set, env: inherited, marker: "900MiB", keepLimit: true, keepPercent: true},
		"set too late to count":     {before: defaults, env: inherited},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPod(t)
			p.env = map[string]string{"GOMEMLIMIT": c.env["GOMEMLIMIT"], "GOGC": c.env["GOGC"], "HEADROOM": c.mode, config.MarkerVariable: c.marker}
			setRuntime(c.before)
			stop := p.start(Options{})
			stopLoop()
			now := inForce()
			if c.keepLimit != (now.MemoryLimit == c.before.MemoryLimit) || c.keepPercent && now.GCPercent != c.before.GCPercent ||
				!c.keepPercent && now.GCPercent != 100 || c.keepPercent != strings.Contains(p.logged(), `kept"`+"\n") {
				t.Errorf("%+v is in force, with the log:\n%s", now, p.logged())
			}
			if stop(); inForce() != c.before {
				t.Errorf("after stop: %+v", inForce())
			}
		})
	}
}

func TestOtherCodeTakesASettingAndGivesItBack(t *testing.T) {
	p := newPod(t)
	stop := p.start(Options{})
	g := stopLoop()
	ours := debug.SetMemoryLimit(990 * mib)
	p.setUse(500)
	g.tick()
	g.tick()
	if got := inForce().MemoryLimit; got != 990*mib || Current().Use.Total != 500*mib {
		t.Errorf("GOMEMLIMIT is %d, with %+v", got, Current())
	}
	p.wantLoggedOnce("other code has changed a setting")
	p.wantLoggedOnce("leaves no margin")

	debug.SetMemoryLimit(ours)
	if g.tick(); !memoryLimitIn(0, 550) {
		t.Errorf("not taken up again: %+v", inForce())
	}

	// It can also come between the governor's reading a setting and its changing it.
	debug.SetGCPercent(70)
	g.gcPercent.set(300)
	if stop(); inForce() != (Settings{defaults.MemoryLimit, 70}) {
		t.Errorf("after stop: %+v", inForce())
	}
}

func TestASettingIsHandedBackAcrossASecondStart(t *testing.T) {
	p := newPod(t)
	stopFirst := p.start(Options{})
	stopLoop().gcPercent.set(400)
	raised := debug.SetGCPercent(-1)
	stopSecond := p.start(Options{})
	debug.SetGCPercent(raised)
	stopSecond()
	if stopFirst(); inForce() != defaults {
		t.Errorf("left with %+v", inForce())
	}
}
