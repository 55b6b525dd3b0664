package policy

import (
	"flag"
	"math"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headroom/headroom/internal/bytesize"
)

func TestMain(m *testing.M) {
	// Seeded, so that a run repeats. -rapid.seed overrides it.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var anySize = rapid.OneOf(rapid.Int64Range(0, 4<<30), rapid.Int64(), rapid.SampledFrom([]int64{0, -1, 1, math.MaxInt64, math.MinInt64}))

func drawAbsurdSample(t *rapid.T) Sample {
	size := func() int64 { return anySize.Draw(t, "size") }
	return Sample{
		Now: time.Duration(size()), Cost: time.Duration(size()), Limit: size(), Kind: LimitKind(rapid.IntRange(0, 2).Draw(t, "kind")),
		Use: size(), KernelUse: size(), Cache: size(), Refaulted: size(), Own: size(), GoResident: size(), Swapped: size(),
		CPU: time.Duration(size()), Descriptors: Descriptors{size(), size()},
		Go: Runtime{Mapped: size(), Objects: size(), Unused: size(), Free: size(), Live: size(), Roots: size(), Allocated: size(),
			Finalizers: size(), Cycles: size(), ForcedCycles: size(), CollectorCPU: time.Duration(size()), ProgramCPU: time.Duration(size()),
			Settings: Settings{size(), int(int32(size()))}},
		Demand: Demand{Short: size() > 0, Starved: size() > 0, Wanted: size(), Granted: size(), Ended: size()},
	}
}

func drawAmount(t *rapid.T) bytesize.Amount {
	return rapid.SampledFrom([]bytesize.Amount{{}, {}, bytesize.Size(0), bytesize.Size(2 * mib), bytesize.Size(bytesize.Max),
		{Set: true, Share: 0.001}, {Set: true, Share: 1}}).Draw(t, "amount")
}

func TestAbsurdSamplesGiveDecisionsInBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config := Config{Limit: drawAmount(t), Reserve: drawAmount(t), Target: drawAmount(t)}
		var state State
		var d Decision
		for range 20 {
			sample := drawAbsurdSample(t)
			state, d = Step(state, config, sample)
			s := d.Settings
			if s.MemoryLimit < mib || s.GCPercent < DefaultGCPercent || s.GCPercent > 10_000 ||
				d.UrgentWait <= 0 || d.UrgentWait > d.WaitAfterGC || d.Room.Capacity < 0 || d.WaitAfterGC < minWait || d.WaitAfterGC > d.Wait || d.Wait > maxWait || d.Pressure < Normal || d.Pressure > Critical ||
				!(d.CollectorShare >= 0 && d.CollectorShare <= 1) || d.Room.Need < 0 || d.Reserve < 0 || d.Reserve > d.Limit/2 {
				t.Fatalf("%+v", d)
			}
			if g := sample.clamped().Go; g.Mapped > 0 && s.MemoryLimit <= g.Live {
				t.Fatalf("a limit of %d under a live heap of %d", s.MemoryLimit, g.Live)
			}
		}
	})
}

func TestRecoversFromAbsurdSamples(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var state State
		for range 10 {
			state, _ = Step(state, Config{}, drawAbsurdSample(t))
		}
		calm := Sample{Limit: 512 * mib, Use: 120 * mib, Own: 20 * mib, GoResident: 20 * mib, Go: Runtime{Mapped: 20 * mib,
			Objects: 15 * mib, Live: 10 * mib, Settings: Settings{400 * mib, 100}}}
		_, want := Step(State{}, Config{}, calm)
		var got Decision
		for ; calm.Now < 2*time.Minute; calm.Now += 500 * time.Millisecond {
			state, got = Step(state, Config{}, calm)
		}
		if off := got.Settings.MemoryLimit - want.Settings.MemoryLimit; max(off, -off) > 10*mib ||
			got.Settings.GCPercent != DefaultGCPercent || got.Pressure != Normal || got.Stuck || got.Unenforced {
			t.Fatalf("\n got %+v\nwant %+v", got, want)
		}
	})
}

func TestAMissingSampleKeepsTheSettings(t *testing.T) {
	p := container(512, withTarget(smallBusyHeap())).run(2 * time.Second).programs[0]
	if _, d := Step(p.state, Config{}, Sample{}); d.Settings != p.decision.Settings || d.Settings.GCPercent == DefaultGCPercent {
		t.Errorf("got %+v, want %+v", d.Settings, p.decision.Settings)
	}
}

func TestTheUsersSettingsStay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var state State
		var d Decision
		for range 10 {
			sample := drawAbsurdSample(t)
			sample.Go.Mapped, sample.UsersMemoryLimit, sample.UsersGCPercent = max(sample.Go.Mapped, 1), true, true
			if state, d = Step(state, Config{}, sample); d.Settings != sample.Go.Settings {
				t.Fatalf("got %+v, want %+v", d.Settings, sample.Go.Settings)
			}
		}
	})
}

func TestASteadyLoadSettlesInsideItsLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.Float64Range(64, 4096).Draw(t, "limit")
		live := rapid.Float64Range(0.01, 0.7).Draw(t, "live")
		outside := rapid.Float64Range(0, 0.75-live).Draw(t, "outside")
		p := program{live: flat(live * limit), allocation: flat(rapid.Float64Range(0, 500).Draw(t, "allocation")),
			markCost: time.Duration(rapid.Int64Range(0, int64(pointerHeavy)/2).Draw(t, "mark cost"))}
		w := container(limit, p).beside(flat(outside * limit)).run(30 * time.Second)
		governed := w.programs[0]
		// A slow program may only just have had its first collections.
		if changes := governed.changesSince(15 * time.Second); w.killedAt != 0 || changes > 2 || governed.worstPressure() == Critical {
			t.Fatalf("killed at %v; %d changes in the second half; ends with %+v", w.killedAt, changes, governed.decision)
		}
	})
}

func TestStepDoesNotAllocate(t *testing.T) {
	p := container(512, smallBusyHeap()).run(time.Second).programs[0]
	sample := p.state.previous
	if n := testing.AllocsPerRun(100, func() { sample.Now += minWait; p.state, _ = Step(p.state, Config{}, sample) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestFixed(t *testing.T) {
	for _, c := range []struct {
		outside int64
		reserve bytesize.Amount
		want    int64
	}{{0, bytesize.Amount{}, 900}, {100, bytesize.Amount{}, 800}, {990, bytesize.Amount{}, 450}, {0, bytesize.Size(20), 980}, {0, bytesize.Size(5000), 500}} {
		if got := Fixed(1000, c.outside, c.reserve); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
