package headroom_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/testenv"
)

const (
	mib   = 1 << 20
	limit = 256 * mib
)

// report is the guest's last line.
type report struct {
	headroom.State
	Worst headroom.Pressure
}

func readReport(t *testing.T, output string) (r report) {
	t.Helper()
	if err := json.Unmarshal([]byte(output[max(strings.Index(output, "{"), 0):]), &r); err != nil {
		t.Fatalf("%v in:\n%s", err, output)
	}
	return r
}

// guest returns the spec of a container that does the steps of internal/testenv/guest.
func guest(t *testing.T, steps string, env ...string) testenv.Spec {
	return testenv.Spec{
		Command: append([]string{"/guest"}, strings.Fields(steps)...), Env: env, Limit: limit, Timeout: 2 * time.Minute,
		Mounts: map[string]string{"/guest": testenv.MustBuild(t, "./internal/testenv/guest")}, Tmpfs: []string{"/shm"},
	}
}

func mustFinish(t *testing.T, backend testenv.Backend, spec testenv.Spec) (report, testenv.Result) {
	t.Helper()
	result := testenv.MustRun(t, backend, spec)
	if !result.OK() {
		t.Fatal(result)
	}
	return readReport(t, result.Stdout), result
}

type fatalLoad struct {
	name, steps string
	seen        func(headroom.Use) int64
}

// fatal lists loads that a 256 MiB limit kills by default, each with the kind of use that the governor must see.
var fatal = []fatalLoad{
	{"heap", "leak=170 churn=500", func(u headroom.Use) int64 { return u.Go }},
	{"mmap", "live=80 mmap=120 churn=500", func(u headroom.Use) int64 { return u.Native }},
	{"tmpfs", "live=80 tmpfs=120 churn=500", func(u headroom.Use) int64 { return u.Tmpfs }},
	{"child", "live=80 churn=200 child=115", nil},
	{"untouched", "untouched=80 mmap=110 churn=1000 touch=0 churn=300", func(u headroom.Use) int64 { return u.Native }},
}

func checkSaved(t *testing.T, r report, seen func(headroom.Use) int64) {
	t.Helper()
	// The least that is put anywhere is 110 MiB, of which the runtime's untouched metadata hides about 10.
	if r.Limit != limit || seen != nil && seen(r.Use) < 90*mib {
		t.Errorf("the memory is not where it was put: %+v", r)
	}
}

func TestRealTheImportSavesWhatTheKernelKills(t *testing.T) {
	docker := testenv.NeedDocker(t)
	for _, c := range fatal {
		t.Run(c.name, func(t *testing.T) {
			if result := testenv.MustRun(t, docker, guest(t, c.steps, "HEADROOM=off")); !result.OOMKilled {
				t.Fatalf("the default is not killed, so this shows nothing: %v", result)
			}
			r, _ := mustFinish(t, docker, guest(t, c.steps))
			checkSaved(t, r, c.seen)
		})
	}
}

func TestRealALimitThatShrinks(t *testing.T) {
	docker := testenv.NeedDocker(t)
	spec := guest(t, "live=20 limit=256 leak=150 churn=500")
	spec.Limit, spec.Resizes = 4*limit, []testenv.Resize{{On: "resize", Limit: limit}}
	if _, result := mustFinish(t, docker, spec); !strings.Contains(result.Stderr, "the limit changed") {
		t.Error(result)
	}
	spec.Env = []string{"HEADROOM=off"}
	if result := testenv.MustRun(t, docker, spec); !result.OOMKilled {
		t.Errorf("the default is not killed, so this shows nothing: %v", result)
	}
}

func TestRealWhatCanBeReclaimedIsNoPressure(t *testing.T) {
	docker := testenv.NeedDocker(t)
	for _, steps := range []string{"live=60 write=1000 churn=200", "live=60 walk=1000000 churn=200"} {
		spec := guest(t, steps)
		spec.Disk = true
		if r, _ := mustFinish(t, docker, spec); r.Worst != headroom.Normal {
			t.Errorf("%s: %+v", steps, r)
		}
	}
}

func TestRealSpareMemoryIsSpentAndGivenBack(t *testing.T) {
	r, _ := mustFinish(t, testenv.NeedDocker(t), guest(t, "live=10 raised=0 churn=2000 under=20", "GOMAXPROCS=2", "HEADROOM_TARGET=50%"))
	if r.Worst != headroom.Normal {
		t.Errorf("%+v", r)
	}
}

func TestRealPressureRisesAndFalls(t *testing.T) {
	_, result := mustFinish(t, testenv.NeedDocker(t), guest(t, "live=100 take=112 pressure=1 take=25 pressure=2 drop=0 pressure=0 sleep=100"))
	for _, want := range []string{"pressure is high", "pressure is critical", "normal again"} {
		if !strings.Contains(result.Stderr, want) {
			t.Errorf("%q is not logged: %v", want, result)
		}
	}
}

func TestRealALeakEnds(t *testing.T) {
	if result := testenv.MustRun(t, testenv.NeedDocker(t), guest(t, "leak=1000")); !result.OOMKilled {
		t.Error(result)
	}
}

func TestRealALimitThatNothingEnforces(t *testing.T) {
	r, result := mustFinish(t, testenv.NeedDocker(t), guest(t, "live=70 unenforced=0 churn=500", "HEADROOM_LIMIT=50MiB"))
	if r.Settings.MemoryLimit < 140*mib || r.Settings.MemoryLimit > limit || !strings.Contains(result.Stderr, "nothing enforces it") {
		t.Errorf("the kernel's limit alone should hold: %v", result)
	}
}

func TestRealStuck(t *testing.T) {
	docker := testenv.NeedDocker(t)
	const steps = "take=238 stuck=0 sleep=500"
	t.Run("relax", func(t *testing.T) {
		t.Parallel()
		r, result := mustFinish(t, docker, guest(t, steps))
		if r.Settings.MemoryLimit != math.MaxInt64 || r.Pressure != headroom.High || !strings.Contains(result.Stderr, "lifting the memory limit") {
			t.Error(result)
		}
	})
	t.Run("exit", func(t *testing.T) {
		t.Parallel()
		result := testenv.MustRun(t, docker, guest(t, steps, "HEADROOM_WHEN_STUCK=exit"))
		if result.ExitCode != headroom.ExitStuck || !strings.Contains(result.Stderr, "exiting with status 75") {
			t.Error(result)
		}
	})
}

// v2Prelude defines "try NAME GROUP STEPS...", which prints the guest's output between "== NAME" and its exit status.
// It leaves the group empty, since the child of a killed guest would count against the next.
const v2Prelude = `
cd /sys/fs/cgroup
mkdir -p /shm && mount -t tmpfs tmpfs /shm
try() {
	echo "== $1"; group=$2; shift 2
	sh -c 'echo $$ > "$0/cgroup.procs" && exec /guest "$@"' "$group" "$@"
	echo "status $?"; rm -f /shm/file
	echo 1 > $group/cgroup.kill
	while grep -q 'populated 1' $group/cgroup.events; do sleep 0.05; done
}
mkdir box high pod && echo 256M > box/memory.max && echo 256M > high/memory.high && echo 256M > pod/memory.max
echo +memory > pod/cgroup.subtree_control && mkdir pod/app
`

// A v2Run gives the output of one "try", which must have ended with that status, or been "killed".
type v2Run func(name, status string) string

func runOnV2(t *testing.T, qemu testenv.Backend, program, script string) v2Run {
	result := testenv.MustRun(t, qemu, testenv.Spec{
		Script: v2Prelude + script, Mounts: map[string]string{"/guest": program}, RAM: 2048 * mib, Timeout: 8 * time.Minute,
	})
	return func(name, status string) string {
		_, after, _ := strings.Cut(result.Stdout, "== "+name+"\n")
		out, after, _ := strings.Cut(after, "status ")
		if got, _, _ := strings.Cut(after, "\n"); got != status && (status != "killed" || got == "0" || got == "") {
			t.Fatalf("%s: the status is %q, want %s: %v", name, got, status, result)
		}
		return out
	}
}

func tryFatalLoads() (script string) {
	for _, c := range fatal {
		script += fmt.Sprintf("HEADROOM=off try '%[1]s by default' box %[2]s\ntry %[1]s box %[2]s\n", c.name, c.steps)
	}
	return script
}

func checkFatalLoads(t *testing.T, output v2Run) {
	for _, c := range fatal {
		output(c.name+" by default", "killed")
		checkSaved(t, readReport(t, output(c.name, "0")), c.seen)
	}
}

func TestRealCgroupV2(t *testing.T) {
	qemu := testenv.NeedQEMU(t)
	script := tryFatalLoads() + "try parent pod/app " + fatal[0].steps + "\ntry memory.high high " + fatal[0].steps + "\n" +
		"echo 1G > box/memory.max; (sleep 3; echo 256M > box/memory.max) &\ntry shrinking box live=20 limit=256 leak=150 churn=500\n"
	output := runOnV2(t, qemu, testenv.MustBuild(t, "./internal/testenv/guest"), script)
	checkFatalLoads(t, output)
	for _, name := range []string{"parent", "memory.high", "shrinking"} {
		if r := readReport(t, output(name, "0")); r.Source != "cgroup-v2" || r.Limit != limit || r.Use.Total > limit {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

// QEMU's kernel runs 32-bit programs, which the host's may refuse.
func TestRealA32BitProgram(t *testing.T) {
	qemu := testenv.NeedQEMU(t)
	program := filepath.Join(t.TempDir(), "guest")
	build := exec.Command("go", "build", "-o", program, "./internal/testenv/guest")
	build.Env = append(os.Environ(), "GOARCH=386", "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	checkFatalLoads(t, runOnV2(t, qemu, program, tryFatalLoads()))
}

func TestRealASmallMachineWithNoCgroupLimit(t *testing.T) {
	qemu := testenv.NeedQEMU(t)
	spec := guest(t, "")
	spec.Command, spec.Tmpfs, spec.Limit, spec.RAM, spec.Timeout = nil, nil, 0, 512*mib, 4*time.Minute
	spec.Script = `HEADROOM=off /guest leak=290 churn=600; echo "status $?"; /guest leak=290 churn=600`
	result := testenv.MustRun(t, qemu, spec)
	if !strings.HasPrefix(result.Stdout, "status 137") || result.ExitCode != 0 {
		t.Fatal(result)
	}
	if r := readReport(t, result.Stdout); r.Source != "host" || r.Settings.GCPercent != 100 {
		t.Errorf("%+v", r)
	}
}
