package record

import (
	"testing"
	"time"

	"github.com/headroom/headroom/internal/recording"
)

const mib = 1 << 20

func TestPausesAreFewAndOnlyNearTheLimit(t *testing.T) {
	const limit = 1000 * mib
	for name, c := range map[string]struct {
		need func(second int64) int64 // in percent
		want int
	}{
		"steady at 85%":         {func(int64) int64 { return 85 }, 0},
		"steady at 93%":         {func(s int64) int64 { return 92 + s%3 }, 1},
		"a leak":                {func(s int64) int64 { return s / 36 }, 2},
		"a burst every minute":  {func(s int64) int64 { return 20 + 75*(s%60/59) }, maxPauses + 5},
		"a burst after a pause": {func(s int64) int64 { return map[bool]int64{true: 93, false: 30}[s < 60 || s == 900] }, 2},
	} {
		var policy pausePolicy
		pauses := 0
		for second := range int64(3600) {
			need := c.need(second) * limit / 100
			policy.observe(time.Duration(second+1)*time.Second, need)
			if policy.due(need, limit) && policy.has(1) {
				policy.spend()
				policy.told(need, limit)
				pauses++
			}
		}
		if pauses != c.want {
			t.Errorf("%s: %d pauses in an hour, not %d", name, pauses, c.want)
		}
	}
}

func TestACaptureLeavesAProgramThatFitsItsRoom(t *testing.T) {
	for limit := int64(32 * mib); limit < 1<<36; limit *= 2 {
		for percent := range int64(101) {
			m := room{limit: limit, free: limit / 100 * percent, own: 6 * mib}
			for _, s := range []standing{exposed, guarded, held, apart} {
				if left := m.left(s); left > max(m.free-mib, 0) {
					t.Fatalf("%+v, standing %d: it may take %d", m, s, left)
				}
			}
			// With no pause to count on, it keeps to the last 5% unless half of the limit stays free.
			if left := m.left(exposed); left > 0 && m.own+left > limit/20 && m.free-left < limit/2 {
				t.Fatalf("%+v: it may take %d", m, left)
			}
		}
	}
	if left := (room{limit: 256 * mib, free: 20 * mib, own: 6 * mib}).left(held); left < 12*mib {
		t.Errorf("a pause leaves only %d bytes for a walk", left)
	}
}

// A capture once took the page cache that had its own code, and the container thrashed for minutes.
func TestACaptureLeavesTheExecutablesInMemory(t *testing.T) {
	m := room{limit: 80 * mib, free: 25 * mib, own: 6 * mib, cache: 25 * mib}
	for s, least := range map[standing]int64{exposed: 16 * mib, guarded: 16 * mib, held: 6 * mib} {
		if stays := m.free - m.left(s); stays < least {
			t.Errorf("standing %d leaves %d bytes", s, stays)
		}
	}
}

func TestOnlyACaptureThatTakesTheProgramsRoomIsWorthAPause(t *testing.T) {
	for _, c := range []struct {
		free, own, taken int64 // MiB of 1,000
		want             bool
	}{{20, 60, 54, true}, {90, 60, 54, false}, {20, 30, 24, false}} {
		if got := new(pausePolicy).endangers(room{limit: 1000 * mib, free: c.free * mib, own: c.own * mib}, c.taken*mib); got != c.want {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

func TestABurstIsToldFromGarbage(t *testing.T) {
	for live, want := range map[int64]int64{40: 40, 80: 200} {
		var v survival
		v.update(recording.Sample{Cycles: 1, Live: 40, Allocated: 100})
		v.update(recording.Sample{Cycles: 2, Live: live, Allocated: 150})
		if got := v.live(recording.Sample{Live: live, Heap: 200}); got != want {
			t.Errorf("after a collection that kept %d: %d, not %d", live, got, want)
		}
	}
}
