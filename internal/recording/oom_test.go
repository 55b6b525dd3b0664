package recording

import (
	"testing"
	"time"
)

func TestDied(t *testing.T) {
	const ms = time.Millisecond
	governed := Sample{Time: time.Minute, Limit: 100 * mib, Go: 94 * mib, Mapped: 94 * mib, Heap: 90 * mib, Live: 60 * mib, MemoryLimit: 95 * mib}
	untouched := *using(time.Minute, 20*mib)
	untouched.Heap = 500 * mib
	full := []Sample{*using(time.Minute, 99*mib)}
	for name, c := range map[string]struct {
		Timeline
		want bool
	}{
		"full":                          {Timeline{Samples: full}, true},
		"full and running":              {Timeline{Samples: full, Running: true}, false},
		"full and stopped":              {Timeline{Samples: full, End: &End{Status: -1}}, false},
		"full and exited":               {Timeline{Samples: full, End: &End{Status: 1, Gone: true}}, false},
		"full and SIGKILLed":            {Timeline{Samples: full, End: &End{Status: 137, Gone: true}}, true},
		"known":                         {Timeline{End: &End{OOMKilled: true}}, true},
		"calm":                          {Timeline{Samples: []Sample{*using(time.Minute, 40*mib)}}, false},
		"full of garbage, and governed": {Timeline{Samples: []Sample{governed}}, false},
		"a burst":                       {Timeline{Samples: []Sample{*using(900*ms, 20*mib), *using(1000*ms, 60*mib)}}, true},
		"a quick start":                 {Timeline{Samples: []Sample{*using(1*ms, mib), *using(21*ms, 20*mib)}}, false},
		"one huge allocation":           {Timeline{Samples: []Sample{untouched}}, true},
	} {
		if got := c.Died(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestTheFocusIsWhereAChildWasKilled(t *testing.T) {
	timeline := Timeline{Samples: []Sample{*using(1*time.Second, 10*mib), *using(2*time.Second, 10*mib), *using(3*time.Second, 10*mib), *using(time.Hour, 10*mib)}}
	if got := timeline.Focus(); got != 3 {
		t.Errorf("with no kill: %d", got)
	}
	timeline.Samples[1].Others, timeline.Samples[2].Kills, timeline.Samples[3].Kills = 60*mib, 1, 1
	if got := timeline.Focus(); got != 1 {
		t.Errorf("with a kill: %d", got)
	}
}

func reasons(length time.Duration, size func(time.Duration) int64) map[Reason][]time.Duration {
	var trigger Trigger
	got := map[Reason][]time.Duration{}
	for at := time.Duration(0); at < length; at += LongestWait {
		if reason := trigger.Next(*using(at, size(at))); reason != NoReason {
			got[reason] = append(got[reason], at)
		}
	}
	return got
}

func TestTrigger(t *testing.T) {
	saw := reasons(time.Hour, func(at time.Duration) int64 { return 20*mib + int64(at%time.Second)*20*mib/int64(time.Second) })
	if len(saw[Baseline]) != 1 || len(saw[NewHigh]) > 3 {
		t.Errorf("a steady sawtooth: %v", saw)
	}
	again := reasons(time.Hour, func(at time.Duration) int64 {
		if at < time.Minute {
			return 80 * mib
		}
		return 10*mib + int64(max(at-50*time.Minute, 0)/time.Minute)*5*mib
	})
	if highs := again[NewHigh]; len(highs) < 4 || highs[len(highs)-1] < 55*time.Minute {
		t.Errorf("a climb under an old peak: %v", again)
	}
	var trigger Trigger
	taken := 0
	for at := time.Duration(0); at < time.Hour; at += LongestWait {
		if trigger.Next(Sample{Time: at, Pressure: int64(at / LongestWait % 2)}) != NoReason {
			taken++
		}
	}
	if taken < maxBurst || taken > maxBurst+2+int(time.Hour/profileEvery) {
		t.Errorf("flapping pressure: %d profiles", taken)
	}
}

func TestThePaceQuickensForABurstButNotForASteadyNeed(t *testing.T) {
	var steady, burst Pace
	for i := range int64(4) {
		at := time.Duration(i+1) * 20 * time.Millisecond
		if wait, urgency := steady.Next(*using(at, 95*mib)); wait != LongestWait || urgency != Near {
			t.Errorf("steady: %v, %v", wait, urgency)
		}
		if wait, urgency := burst.Next(*using(at, (i+1)*20*mib)); i == 3 && (wait != LeastWait || urgency != Imminent) {
			t.Errorf("burst: %v, %v", wait, urgency)
		}
	}
}

func TestOnlyARunAtItsLimitHasReachedIt(t *testing.T) {
	const ms = time.Millisecond
	sockets := *using(time.Minute, 87*mib)
	sockets.KernelCache = 12 * mib
	for name, c := range map[string]struct {
		samples       []Sample
		died, reached bool
	}{
		"a leak":                       {[]Sample{*using(800*ms, 98*mib), *using(1000*ms, 99*mib)}, true, true},
		"stopped after a while at 99%": {[]Sample{*using(1000*ms, 99*mib), *using(9000*ms, 99*mib)}, true, false},
		"a leak of sockets":            {[]Sample{sockets}, true, true},
		"steady and short":             {[]Sample{*using(990*ms, 87*mib), *using(1000*ms, 88*mib)}, false, false},
		"steady and all but full":      {[]Sample{*using(time.Minute, 93*mib)}, true, false},
		"a burst, or a job's end":      {[]Sample{*using(900*ms, 40*mib), *using(1000*ms, 70*mib)}, true, false},
		"a burst that starved us":      {[]Sample{*using(300*ms, 20*mib), *using(1000*ms, 70*mib)}, true, false},
		"a leap from a level":          {[]Sample{*using(1000*ms, 10*mib), *using(2000*ms, 10*mib), *using(2500*ms, 40*mib)}, true, false},
		"a steady climb":               {[]Sample{*using(1000*ms, 15*mib), *using(2000*ms, 30*mib), *using(2500*ms, 38*mib)}, false, false},
		"one sample short of a kill":   {[]Sample{*using(990*ms, 70*mib), *using(1000*ms, 85*mib)}, true, true},
	} {
		if timeline := (Timeline{Samples: c.samples}); timeline.Died() != c.died || timeline.Reached() != c.reached {
			t.Errorf("%s: died %t, reached %t", name, timeline.Died(), timeline.Reached())
		}
	}
}

func TestANoisyNeedIsNotSampledQuicklyForGood(t *testing.T) {
	var pace Pace
	var at time.Duration
	samples := 0
	for ; at < time.Hour; samples++ {
		wait, _ := pace.Next(*using(at, int64(86+samples%2*4)*mib))
		at += wait
	}
	if most := int(time.Hour/calmWait) * 11 / 10; samples > most {
		t.Errorf("%d samples, want at most %d", samples, most)
	}
	if wait, _ := pace.Next(*using(at, 94*mib)); wait >= calmWait/2 {
		t.Errorf("a new high after that waits %v", wait)
	}
}
