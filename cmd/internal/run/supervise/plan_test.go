package supervise

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
)

const mib = bytesize.MiB

var (
	host      = cgroup.Memory{Limit: 8000 * mib, Source: cgroup.Host, Use: cgroup.Use{Total: 7000 * mib}}
	container = cgroup.Memory{Limit: 1000 * mib, Source: cgroup.V2, File: "/sys/fs/cgroup/memory.max", Use: cgroup.Use{Total: 100 * mib}}
	throttled = cgroup.Memory{Limit: 1000 * mib, Source: cgroup.V2, File: "/sys/fs/cgroup/memory.high"}
	nothing   = cgroup.Memory{Source: cgroup.None}
)

func request(t *testing.T, found cgroup.Memory, limit, env string) Request {
	t.Helper()
	r := Request{Found: found, Env: strings.Fields(env)}
	var errs []error
	if r.Config, errs = config.FromEnv(environ.Getter(r.Env)); len(errs) > 0 {
		t.Fatal(errs)
	}
	if limit != "" {
		var err error
		if r.Limit, err = config.ParseLimit(limit); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func joinNotes(notes []Note) string {
	var lines []string
	for _, note := range notes {
		lines = append(lines, note.Text)
	}
	return strings.Join(lines, "\n")
}

func TestPlan(t *testing.T) {
	ours := func(size string) string { return "GOMEMLIMIT=" + size + " " + config.MarkerVariable + "=" + size }
	const thrifty = " HEADROOM_TARGET=0"
	const asked = " HEADROOM_LIMIT=104857600" + thrifty
	for name, c := range map[string]struct {
		found      cgroup.Memory
		limit, env string
		enforce    bool
		wantEnv    string
		wantCap    int64
		wantNote   string
	}{
		"container, less what it holds": {found: container, env: "A=b", wantEnv: "A=b " + ours("800MiB")},
		"host, whatever others use":     {found: host, wantEnv: ours("7200MiB")},
		"no limit at all":               {found: nothing, wantNote: "give one with --limit"},
		"size":                          {found: nothing, limit: "100MiB", wantEnv: ours("90MiB") + asked},
		"small size":                    {found: host, limit: "10MiB", wantEnv: ours("9216KiB") + " HEADROOM_LIMIT=10485760" + thrifty},
		"share":                         {found: container, limit: "10%", wantEnv: ours("90MiB") + asked},
		"variable":                      {found: host, env: "HEADROOM_LIMIT=100MiB", wantEnv: "HEADROOM_LIMIT=100MiB " + ours("90MiB") + thrifty},
		"user's target":                 {found: host, env: "HEADROOM_LIMIT=100MiB HEADROOM_TARGET=50%", wantEnv: "HEADROOM_LIMIT=100MiB HEADROOM_TARGET=50% " + ours("90MiB")},
		"flag beats variable":           {found: host, limit: "100MiB", env: "HEADROOM_LIMIT=50MiB", wantEnv: ours("90MiB") + asked},
		"reserve":                       {found: host, limit: "100MiB", env: "HEADROOM_RESERVE=30%", wantEnv: "HEADROOM_RESERVE=30% " + ours("70MiB") + asked},
		"kernel's limit is tighter": {found: container, limit: "2000MiB",
			wantEnv: ours("800MiB") + " HEADROOM_LIMIT=2097152000" + thrifty, wantNote: "is more than the cgroup's"},
		"kernel's room is tighter": {found: container, limit: "990MiB", wantEnv: ours("800MiB") + " HEADROOM_LIMIT=1038090240" + thrifty},

		"user's limit":            {found: container, env: "GOMEMLIMIT=950MiB", wantEnv: "GOMEMLIMIT=950MiB", wantNote: "^keeping your GOMEMLIMIT=950MiB$"},
		"user's limit, no margin": {found: container, env: "GOMEMLIMIT=1000MiB", wantEnv: "GOMEMLIMIT=1000MiB", wantNote: "leaves no margin"},
		"user's limit off":        {found: container, env: "GOMEMLIMIT=off", wantEnv: "GOMEMLIMIT=off", wantNote: "leaves no margin"},
		"user's limit malformed":  {found: container, env: "GOMEMLIMIT=1g", wantEnv: "GOMEMLIMIT=1g", wantNote: "GOMEMLIMIT=1g is malformed"},
		"user's limit empty":      {found: container, env: "GOMEMLIMIT=", wantEnv: ours("800MiB")},
		"user's GOGC":             {found: container, env: "GOGC=50", wantEnv: "GOGC=50 " + ours("800MiB"), wantNote: "^keeping your GOGC=50$"},
		"user's GOGC off":         {found: container, env: "GOGC=off", wantEnv: "GOGC=off " + ours("800MiB"), wantNote: "each Go process fills"},
		"user's GOGC malformed":   {found: container, env: "GOGC=50%", wantEnv: "GOGC=50% " + ours("800MiB"), wantNote: "malformed"},
		"nested":                  {found: host, limit: "100MiB", env: ours("800MiB"), wantEnv: ours("90MiB") + asked},
		"nested, set in between": {found: container, env: "GOMEMLIMIT=1MiB " + config.MarkerVariable + "=800MiB",
			wantEnv: "GOMEMLIMIT=1MiB " + config.MarkerVariable + "=800MiB", wantNote: "keeping"},

		"off": {found: host, limit: "100MiB", enforce: true, env: "HEADROOM=off", wantEnv: "HEADROOM=off"},
		"observe": {found: host, limit: "100MiB", enforce: true, env: "HEADROOM=observe", wantEnv: "HEADROOM=observe",
			wantNote: "would enforce 100 MiB\n.*would set GOMEMLIMIT=90MiB"},
		"force": {found: container, env: "HEADROOM=force GOGC=off GOMEMLIMIT=5GiB GOMEMLIMIT=6GiB",
			wantEnv: "HEADROOM=force " + ours("800MiB"), wantNote: "replacing your GOMEMLIMIT=5GiB\n.*dropping your GOGC=off"},

		"enforce": {found: container, limit: "100MiB", enforce: true, wantEnv: ours("90MiB") + asked, wantCap: 100 * mib},
		"enforce a share only once": {found: container, env: "HEADROOM_LIMIT=10%", enforce: true,
			wantEnv: ours("90MiB") + asked, wantCap: 100 * mib},
		"enforce what is real":        {found: container, enforce: true, wantEnv: ours("800MiB"), wantNote: "already enforces"},
		"enforce what only throttles": {found: throttled, enforce: true, wantEnv: ours("900MiB"), wantCap: 1000 * mib},
	} {
		t.Run(name, func(t *testing.T) {
			r := request(t, c.found, c.limit, c.env)
			r.Enforce = c.enforce
			plan, err := NewPlan(r)
			if err != nil {
				t.Fatal(err)
			}
			if got := strings.Join(plan.Env, " "); got != c.wantEnv || plan.Cap != c.wantCap {
				t.Errorf("got %q with cap %d, want %q with cap %d", got, plan.Cap, c.wantEnv, c.wantCap)
			}
			notes := joinNotes(plan.Notes)
			if (notes == "") != (c.wantNote == "") || !regexp.MustCompile(c.wantNote).MatchString(notes) {
				t.Errorf("notes are %q, want %q", notes, c.wantNote)
			}
			if !slices.Equal(r.Env, strings.Fields(c.env)) {
				t.Errorf("the caller's environment became %q", r.Env)
			}
		})
	}
}

func TestPlanRefuses(t *testing.T) {
	enforcing := request(t, host, "", "")
	enforcing.Enforce = true
	for want, r := range map[string]Request{
		"HEADROOM_RESERVE: 600 MiB is more than half": request(t, container, "", "HEADROOM_RESERVE=600MiB"),
		"--enforce needs a limit":                     enforcing,
		"no memory limit to take 50% of":              request(t, nothing, "50%", ""),
		"less than any Go program needs":              request(t, container, "0.1%", ""),
		"HEADROOM_RESERVE":                            request(t, host, "100MiB", "HEADROOM_RESERVE=80MiB"),
	} {
		if _, err := NewPlan(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestPlanSetsAValidLimitUnderBothLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.Int64Range(config.MinLimit, bytesize.Max)
		asked, kernel := size.Draw(t, "asked"), size.Draw(t, "kernel")
		use := cgroup.Use{Total: rapid.Int64Range(0, 2*kernel).Draw(t, "use")}
		plan, err := NewPlan(Request{Config: config.Default(), Limit: bytesize.Size(asked),
			Found: cgroup.Memory{Limit: kernel, Source: cgroup.V1, Use: use}})
		if err != nil {
			t.Fatal(err)
		}
		got, err := bytesize.Parse(plan.MemoryLimit)
		if limit := min(asked, kernel); err != nil || !isByteCount(plan.MemoryLimit) || got >= limit || got < limit/3 {
			t.Fatalf("GOMEMLIMIT=%s for a limit of %d: %v", plan.MemoryLimit, limit, err)
		}
	})
}

func FuzzIsByteCount(f *testing.F) {
	for _, seed := range []string{"", "0", "B", "1B", "1GiB", "1GB", "1.5GiB", "-1", "+1KiB", "8388607TiB", "8388608TiB", "1BB"} {
		f.Add(seed)
	}
	grammar := regexp.MustCompile(`^([-+]?[0-9]+)(B|KiB|MiB|GiB|TiB|)$`)
	shifts := map[string]uint{"KiB": 10, "MiB": 20, "GiB": 30, "TiB": 40}
	f.Fuzz(func(t *testing.T, text string) {
		want := false
		if parts := grammar.FindStringSubmatch(text); parts != nil {
			count, _ := new(big.Int).SetString(parts[1], 10)
			want = count.Sign() >= 0 && count.Lsh(count, shifts[parts[2]]).IsInt64()
		}
		if got := isByteCount(text); got != want {
			t.Errorf("isByteCount(%q) = %v", text, got)
		}
	})
}
