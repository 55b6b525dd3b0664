// Package gobuild fits the go command to a memory budget.
//
// Left alone, each compiler, linker and test binary takes the whole limit for itself. A [Build] lowers -p, gives test
// binaries a share, and lets each tool start only when there is room for it. For that this program stands in front of the
// tools, through -toolexec, and in front of a go that make or a script starts, through PATH: see [Intercept].
// None of this enters the keys of the build cache or the test cache.
package gobuild

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
)

const (
	// testSlot is the least for each of the test binaries that run at once. Nothing tells beforehand what one needs, and
	// they cannot be made to wait: with -exec, go test caches no result.
	testSlot = 384 * bytesize.MiB
	// toolSlot is the least for each job whose Go tools wait for room. The C compiler does not.
	toolSlot = 128 * bytesize.MiB
	// ampleSlot is enough for each job that tools need not wait at all.
	ampleSlot = 2 * bytesize.GiB
)

// A call is one of the go command.
type call struct {
	args, env []string
	budget    int64
	procs     int    // what go takes for -p
	toolexec  string // that makes a tool wait for room, or "" if none can
}

// A fittedCall is a call as it is made.
type fittedCall struct {
	args, env []string
	jobs      int
	share     int64 // the GOMEMLIMIT of each job, if that was set
	waits     bool  // tools wait for room
	theirs    []string
}

// fit puts its flags on the command line, where tests do not inherit them and any of the user's, coming later, still win.
func (c call) fit() fittedCall {
	f := fittedCall{args: c.args, env: c.env}
	verb, flagsAt := verbOf(c.args)
	if verb == "" {
		return f
	}
	given := append(goFlags(c.env), c.args[flagsAt:]...)
	if verb == "run" {
		given = given[:len(given)-len(c.args[flagsAt:])+flagsBeforePackage(c.args[flagsAt:])]
	}
	var flags []string
	ample := c.budget/int64(c.procs) >= ampleSlot
	if _, theirs := flagValue(given, "toolexec"); theirs {
		f.theirs = append(f.theirs, "-toolexec")
	} else if c.toolexec != "" && !ample {
		f.waits, flags = true, append(flags, "-toolexec="+c.toolexec)
	}

	// The go command itself holds the graph of all packages.
	forJobs := c.budget - min(max(c.budget/10, 48*bytesize.MiB), c.budget/2)
	slot := int64(testSlot)
	if f.waits && verb != "test" {
		slot = toolSlot
	}
	f.jobs = int(min(max(forJobs/slot, 1), int64(c.procs)))
	if value, theirs := flagValue(given, "p"); theirs {
		n, _ := strconv.Atoi(value) // go refuses what is no number
		f.jobs, f.theirs = max(n, 1), append(f.theirs, "-p")
	} else if f.jobs < c.procs {
		flags = append(flags, "-p="+strconv.Itoa(f.jobs))
	}
	f.args = slices.Concat(c.args[:flagsAt], flags, c.args[flagsAt:])

	// The program of go run inherits the setting too, and runs alone.
	if (verb == "test" || verb != "run" && !f.waits && !ample) && config.UsersMemoryLimit(environ.Getter(c.env)) == "" {
		f.share = max(forJobs/int64(f.jobs), min(c.budget, minGrant))
		f.env = withMemoryLimit(c.env, f.share)
	}
	return f
}

// String tells a person what was done.
func (f fittedCall) String() string {
	text := fmt.Sprintf("go runs %d at a time", f.jobs)
	if f.share > 0 {
		text += ", with GOMEMLIMIT=" + environ.Get(f.env, "GOMEMLIMIT") + " for each"
	}
	if f.waits {
		text += "; compilers and linkers wait for room"
	}
	if len(f.theirs) > 0 {
		text += "; keeping your " + strings.Join(f.theirs, " and ")
	}
	return text
}

func newCall(args, env []string, budget int64, withTools bool) call {
	c := call{args: args, env: env, budget: budget, procs: runtime.GOMAXPROCS(0)}
	if self, err := os.Executable(); err == nil && withTools {
		// go splits the flag at spaces, and knows quotes but no escapes.
		switch {
		case !strings.ContainsAny(self, " \t\r\n'\""):
			c.toolexec = self + " " + toolexecArg
		case !strings.Contains(self, "'"):
			c.toolexec = "'" + self + "' " + toolexecArg
		}
	}
	return c
}

func withMemoryLimit(env []string, bytes int64) []string {
	setting := fmt.Sprintf("%dMiB", cmp.Or(bytes/bytesize.MiB, 1))
	return environ.With(environ.With(env, "GOMEMLIMIT", setting), config.MarkerVariable, setting)
}
