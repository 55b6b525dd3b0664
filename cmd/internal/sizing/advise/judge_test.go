package advise

import (
	"cmp"
	"flag"
	"math"
	"math/rand/v2"
	"testing"
	"time"
	"unique"

	"pgregory.net/rapid"
)

func drawUsage(t *rapid.T) *usage {
	bytes := func(name string) float64 {
		return float64(rapid.OneOf(rapid.Int64Range(0, 4096*mib), rapid.SampledFrom([]int64{0, 100 * mib, 1024 * mib})).Draw(t, name))
	}
	rarely := func(name string) bool { return rapid.IntRange(0, 7).Draw(t, name) == 5 }
	u := &usage{pods: 1, running: 1, samples: 1000, history: 7 * day, sawStart: !rarely("unseen"), killsKnown: !rarely("blind"), peak: bytes("peak")}
	u.limit = optionalFloat{bytes("limit"), true}
	u.request = optionalFloat{min(bytes("request"), cmp.Or(u.limit.value, math.Inf(1))), true}
	u.typical, u.latest = min(bytes("typical"), u.peak), u.peak
	if rarely("killed") {
		u.kills, u.killedUnder = 1, bytes("under")
	}
	if rarely("young") {
		u.history = day
	}
	if rarely("growing") {
		u.growth = bytes("growth") + 1
	}
	if rarely("thrashing") {
		u.signals[gcShare].raise(0.5)
	}
	return u
}

func TestAdviceIsSafeAndStable(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		seed.Set("1")
		flag.Set("rapid.checks", "2000")
	}
	rapid.Check(t, func(t *rapid.T) {
		u, partial := drawUsage(t), rapid.IntRange(0, 7).Draw(t, "partial") == 5
		c := judge(u, testOptions, partial)
		request, limit := float64(*c.Advice.Request), float64(*c.Advice.Limit)
		limitShrunk := limit > 0 && limit < cmp.Or(u.limit.value, math.Inf(1))
		doubtful := partial || u.kills > 0 || !u.killsKnown || !u.sawStart || u.history < 3*day || u.growth > 0 || u.signals[gcShare].known || u.peak == 0
		switch {
		case doubtful && (limitShrunk || request < u.request.value):
			t.Fatalf("shrunk in doubt, to %v and %v", request, limit)
		case limitShrunk && limit < 1.3*u.peak:
			t.Fatalf("a limit of %v leaves no margin", limit)
		case limit > 0 && request > limit, limit == 0 && u.limit.value > 0:
			t.Fatalf("a request of %v with a limit of %v", request, limit)
		case doubtful || c.Verdict == TooTight:
			return
		}
		u.request.value, u.limit.value = request, limit
		if again := judge(u, testOptions, false); again.Verdict != Fits {
			t.Fatalf("after the advice %v, %v was followed: %v", request, limit, again.Findings)
		}
	})
}

func TestGrowth(t *testing.T) {
	wave := func(hour float64) float64 { return 150 * math.Sin(2*math.Pi*hour/24) }
	for name, tc := range map[string]struct {
		hours  int
		mib    func(hour float64) float64
		perDay float64
	}{
		"leak":              {168, func(h float64) float64 { return 200 + 2*h }, 48},
		"leak under a wave": {168, func(h float64) float64 { return 400 + h + wave(h) }, 24},
		"leak for a day":    {24, func(h float64) float64 { return 100 + 8*h }, 192},
		"leak and restarts": {168, func(h float64) float64 { return 100 + 8*math.Mod(h, 40) }, 192},
		"leak since lately": {168, func(h float64) float64 { return 200 + 4*max(h-96, 0) }, 96},
		"flat":              {168, func(float64) float64 { return 500 }, 0},
		"wave":              {168, func(h float64) float64 { return 400 + wave(h) }, 0},
		"a wave's morning":  {12, func(h float64) float64 { return 400 + wave(h-6) }, 0},
		"a wave and a half": {36, func(h float64) float64 { return 400 + wave(h-6) }, 0},
		"one step":          {168, func(h float64) float64 { return 200 + 300*math.Floor(h/140) }, 0},
		"warm-up":           {168, func(h float64) float64 { return 500 - 400*math.Exp(-h/20) }, 0},
		"working week":      {168, func(h float64) float64 { return 300 + 200*min(math.Floor(h/48), 1) + wave(h)/3 }, 0},
	} {
		for seed := range uint64(20) {
			noise := rand.New(rand.NewPCG(seed, 0))
			var c curve
			for hour := range tc.hours {
				c.raise(hour, tc.mib(float64(hour))*(1+0.02*noise.Float64())*mib)
			}
			if got := c.growth(time.Hour) / mib; math.Abs(got-tc.perDay) > 0.3*tc.perDay {
				t.Errorf("%s, seed %d: %.0f MiB a day, want %.0f", name, seed, got, tc.perDay)
				break
			}
		}
	}
}

func TestPodsAreMappedToWorkloads(t *testing.T) {
	where := unique.Make(place{"", "shop"})
	o := owners{of: map[object]object{}}
	for _, link := range [][4]string{
		{"Pod", "canary-abc-1", "ReplicaSet", "canary-abc"}, {"ReplicaSet", "canary-abc", "Rollout", "canary"},
		{"Pod", "lone-bcdfgh-x2x2x", "ReplicaSet", "lone-bcdfgh"}, {"ReplicaSet", "lone-bcdfgh", "<none>", "<none>"},
		{"Pod", "api-7d9c4bf5c4-x2x2x", "ReplicaSet", "api-7d9c4bf5c4"},
		{"Pod", "backup-29000000-x2x2x", "Job", "backup-29000000"},
		{"Pod", "migrate-x2x2x", "Job", "migrate"},
		{"Pod", "etcd-node-1", "Node", "node-1"},
		{"Pod", "db-0", "StatefulSet", "db"}, {"Pod", "db-0", "", ""},
	} {
		o.add(object{where, link[0], link[1]}, object{where, link[2], link[3]})
	}
	o.index()
	for pod, want := range map[string]string{
		"canary-abc-1": "Rollout canary", "canary-abc-2": "Rollout canary", "canary-5d9c4bf5c4-x2x2x": "Rollout canary",
		"lone-bcdfgh-x2x2x": "ReplicaSet lone-bcdfgh", "api-7d9c4bf5c4-x2x2x": "Deployment api", "api-5d9c4bf5c4-z4z4z": "Deployment api",
		"backup-29000000-x2x2x": "CronJob backup", "backup-29000060-x2x2x": "CronJob backup", "migrate-x2x2x": "Job migrate",
		"etcd-node-1": "Pod etcd-node-1", "db-0": "StatefulSet db", "db-1": "StatefulSet db", "debug": "Pod debug",
	} {
		if got := o.workload(instanceID{where, pod, "app"}); got.kind+" "+got.name != want {
			t.Errorf("%s: got %s %s, want %s", pod, got.kind, got.name, want)
		}
	}
}
