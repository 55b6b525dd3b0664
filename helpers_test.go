package headroom

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/measure"
)

const mib = 1 << 20

var defaults = Settings{MemoryLimit: math.MaxInt64, GCPercent: 100}

func inForce() Settings { return Settings(measure.Settings()) }

func setRuntime(s Settings) {
	debug.SetMemoryLimit(s.MemoryLimit)
	debug.SetGCPercent(s.GCPercent)
}

// A pod is a made-up cgroup for a governor that steers the test's own runtime.
type pod struct {
	t    *testing.T
	root string
	env  map[string]string

	mu  sync.Mutex
	log strings.Builder
}

// newPod has a limit of 1,000 MiB with 100 in use.
func newPod(t *testing.T) *pod {
	before := inForce()
	setRuntime(defaults)
	t.Cleanup(func() { setRuntime(before) })

	p := &pod{t: t, root: t.TempDir(), env: map[string]string{}}
	p.write("proc/self/cgroup", "0::/")
	p.write("proc/self/mountinfo", "30 20 0:26 / /cgroup rw - cgroup2 cgroup2 rw")
	p.write("cgroup/memory.stat", "anon 99999999999\nactive_file 0")
	p.setLimit(1000)
	p.setUse(100)
	return p
}

// write overwrites a file in place and to one length, so that the governor never finds it empty.
func (p *pod) write(name, text string) {
	p.t.Helper()
	path := filepath.Join(p.root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.t.Fatal(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		p.t.Fatal(err)
	}
	defer file.Close()
	if _, err := fmt.Fprintf(file, "%-80s", text); err != nil {
		p.t.Fatal(err)
	}
}

func (p *pod) setLimit(mebibytes int64) { p.write("cgroup/memory.max", fmt.Sprint(mebibytes*mib)) }
func (p *pod) setUse(mebibytes int64)   { p.write("cgroup/memory.current", fmt.Sprint(mebibytes*mib)) }

func (p *pod) start(opts Options) (stop func()) {
	p.t.Helper()
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.NewTextHandler(p, nil))
	}
	stop, err := start(opts, system{root: p.root, getenv: func(name string) string { return p.env[name] }})
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(stop)
	return stop
}

func (p *pod) Write(line []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(line)
}

func (p *pod) logged() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

func (p *pod) wantLoggedOnce(phrase string) {
	p.t.Helper()
	eventually(p.t, "a line with "+phrase, func() bool { return strings.Contains(p.logged(), phrase) })
	if n := strings.Count(p.logged(), phrase); n != 1 {
		p.t.Errorf("%q is logged %d times:\n%s", phrase, n, p.logged())
	}
}

// stopLoop ends the running governor's goroutine, so that the test can tick it.
func stopLoop() *governor {
	g := starts.running
	close(g.quit)
	<-g.done
	g.quit = make(chan struct{})
	return g
}

// eventually has a deadline only so that a broken test ends.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s; the state is %+v", what, Current())
		}
	}
}

// memoryLimitIn reports whether GOMEMLIMIT is in a range of MiB. The test's own memory makes it vary.
func memoryLimitIn(low, high int64) bool {
	limit := inForce().MemoryLimit
	return limit >= low*mib && limit <= high*mib
}
