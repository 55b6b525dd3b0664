package main

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/testenv"
)

const barePackage = "../internal/observe/record/testdata/bare"

func needInspect(t *testing.T) {
	self, err := inspect.Open(os.Getpid())
	if err != nil {
		t.Skip(err)
	}
	self.Close()
}

// awaitEvidence fails the test unless done comes true.
func awaitEvidence(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for ", what)
		}
	}
}

func startRecorded(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command("headroom", append([]string{"run", "-q", "--termination-log="}, args...)...)
	cmd.Env, cmd.SysProcAttr = []string{"PATH=" + os.Getenv("PATH"), "CALM=2m"}, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		cmd.Wait()
	})
	return cmd
}

func TestARecordingNamesTheHolderOfAProgramWithNoProfiler(t *testing.T) {
	needInspect(t)
	dir := t.TempDir()
	startRecorded(t, "--limit", "512MiB", "--record", dir, testenv.MustBuild(t, barePackage), "leak", "100", "100")
	awaitEvidence(t, "the holder, its site and the goroutines", func() bool {
		time.Sleep(100 * time.Millisecond)
		facts, err := input.Read(t.Context(), []string{dir}, input.Options{})
		return err == nil && len(facts.Goroutines) > 0 && slices.ContainsFunc(facts.Walks, func(w evidence.HeapWalk) bool {
			h := w.Holders[0]
			return h.Path == "main.catalog" && h.Type == "[][]byte" && h.Bytes > 8*bytesize.MiB && h.Bytes <= w.Live && h.Location != nil && h.Location.Function == "main.main" &&
				len(h.AllocatedAt) > 0 // so sampling was turned on
		})
	})
}

// The script keeps the program from being the wrapper's own child, which would be killed with it.
func TestAPausedProgramGoesOnWhenItsWrapperIsKilled(t *testing.T) {
	needInspect(t)
	if exec.Command("headroom", "__try-ptrace").Run() != nil {
		t.Skip("ptrace is refused")
	}
	dir := t.TempDir()
	wrapper := startRecorded(t, "--limit", "96MiB", "--enforce", "--record", dir, "sh", "-c",
		`"$0" leak 80 80 & echo $! >"$1/pid"; wait`, testenv.MustBuild(t, barePackage), dir)
	var program kernel.Proc
	status := func() string {
		text, _ := os.ReadFile(program.Path("status"))
		return string(text)
	}
	awaitEvidence(t, "a pause", func() bool {
		if program.PID == 0 {
			text, _ := os.ReadFile(dir + "/pid")
			pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
			program = kernel.System.Proc(pid)
		}
		return strings.Contains(status(), "tracing stop")
	})
	wrapper.Process.Kill()
	awaitEvidence(t, "the program to go on", func() bool { return strings.Contains(status(), "(sleeping)") })
}

func bareSpec(t *testing.T, limit int64, script string) testenv.Spec {
	return testenv.Spec{Script: script, Limit: limit * bytesize.MiB, Disk: true,
		Mounts: map[string]string{"/opt/headroom": testenv.MustBuild(t, "."), "/opt/bare": testenv.MustBuild(t, barePackage)}}
}

func TestRealEvidenceBeforeAKill(t *testing.T) {
	docker := testenv.NeedDocker(t)
	for mode, want := range map[string]string{
		"leak":       `(?m)^holder \d+ \d+ 0 \d{8,} .* "main.sessions" `,
		"burst":      `(?m)^holder \d+ \d+ 0 \d{8,} .* "main.uploads" `,
		"goroutines": `(?s)goroutine_leak.*main.awaitReply|main.awaitReply.*goroutine_leak`,
	} {
		t.Run(mode, func(t *testing.T) {
			result := testenv.MustRun(t, docker, bareSpec(t, 128, `/opt/headroom run --record /data/box /opt/bare `+mode+` 10 999
				echo "status $?"; /opt/headroom doctor /data/box; grep -v '^s ' /data/box/*/timeline.txt`))
			expectInOrder(t, result.Stdout, `status 137`, want)
		})
	}
}

// It has 93% of the limit without the wrapper.
func TestRealAProgramThatFitsSurvivesItsRecording(t *testing.T) {
	result := testenv.MustRun(t, testenv.NeedDocker(t), bareSpec(t, 256, `CALM=1s /opt/headroom run --record /data/box /opt/bare burst 10 232
		echo "status $?"; echo "pauses $(grep -c '"pause"' /data/box/*/timeline.txt)"`))
	expectInOrder(t, result.Stdout, `status 0`, `pauses [123]\n`)
}
