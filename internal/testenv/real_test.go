package testenv

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func hogSpec(t *testing.T, limit int64, steps ...string) Spec {
	return Spec{
		Command: append([]string{"/hog"}, steps...),
		Mounts:  map[string]string{"/hog": MustBuild(t, hogPackage)},
		Limit:   limit,
	}
}

func TestRealDockerKillsOnlyWhatOvershoots(t *testing.T) {
	docker := NeedDocker(t)
	if res := MustRun(t, docker, hogSpec(t, 64<<20, "hold=32")); !res.OK() {
		t.Errorf("within the limit: %v", res)
	}
	if res := MustRun(t, docker, hogSpec(t, 64<<20, "hold=96")); !res.OOMKilled || res.ExitCode != killedStatus {
		t.Errorf("over the limit: %v", res)
	}
	if res := MustRun(t, docker, hogSpec(t, 64<<20, "child=96", "sleep=200ms")); !res.OOMKilled || res.ExitCode != 0 {
		t.Errorf("a child over the limit: %v", res)
	}
	if res := MustRun(t, docker, Spec{Script: "exit 137", Limit: 64 << 20}); res.OOMKilled {
		t.Errorf("a status that only looks like a kill: %v", res)
	}
}

func TestRealDockerResizes(t *testing.T) {
	docker := NeedDocker(t)
	spec := hogSpec(t, 256<<20, "say=shrink", "sleep=2s", "hold=96")
	spec.Resizes = []Resize{{On: "shrink", Limit: 64 << 20}}
	if res := MustRun(t, docker, spec); !res.OOMKilled || res.ResizeErr != nil {
		t.Errorf("over the new limit: %v", res)
	}

	// cgroup v1 refuses a limit under what is in use, and v2 kills.
	spec.Command = []string{"/hog", "hold=96", "say=shrink", "sleep=2s"}
	if res := MustRun(t, docker, spec); res.ResizeErr == nil && !res.OOMKilled {
		t.Errorf("a limit under what is in use: %v", res)
	}
}

func TestRealDockerHonoursTheSpec(t *testing.T) {
	res := MustRun(t, NeedDocker(t), Spec{
		Script: `echo $$ $(id -u) "$GREETING" $(cat) $(stat -f -c %T /mem)
			touch /data/a /mem/a && ! touch /src/a 2>/dev/null && ls /src/main.go >&2; exit 3`,
		Mounts: map[string]string{"/src": "hog"},
		Env:    []string{"GREETING=it's me"},
		Stdin:  "input",
		User:   "1000:1000",
		Tmpfs:  []string{"/mem"},
		Disk:   true,
	})
	if res.Stdout != "1 1000 it's me input tmpfs\n" || res.Stderr != "/src/main.go\n" || res.ExitCode != 3 {
		t.Error(res)
	}
}

func TestRealDockerTimesOut(t *testing.T) {
	docker := NeedDocker(t)
	spec := hogSpec(t, 64<<20, "say=begun", "sleep=1m")
	spec.Timeout = 3 * time.Second
	if res := MustRun(t, docker, spec); !res.TimedOut || res.OOMKilled || res.Stdout != "begun\n" {
		t.Error(res)
	}
}

func TestRealDockerNamesAMissingProgram(t *testing.T) {
	_, err := NeedDocker(t).Run(t.Context(), Spec{Command: []string{"/absent"}})
	if err == nil || !strings.Contains(err.Error(), "/absent") {
		t.Errorf("got %v, want an error that names /absent", err)
	}
}

func TestRealContainerGoesWithItsOwner(t *testing.T) {
	NeedDocker(t)
	if os.Getenv("RIG_TEST_OWNER") != "" {
		create, err := createCommand(Spec{Command: []string{"/absent"}})
		if err != nil {
			t.Fatal(err)
		}
		container, err := startJanitor(create, removeContainer)
		if err != nil {
			t.Fatal(err)
		}
		defer container.cleanUp()
		fmt.Println(container.made)
		time.Sleep(time.Minute)
		return
	}

	owner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), "RIG_TEST_OWNER=1")
	stdout, err := owner.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	id := strings.TrimSpace(line)
	_, err = inspect(id)
	owner.Process.Kill()
	owner.Wait()
	if err != nil {
		t.Fatalf("while its owner lived: %v", err)
	}
	for deadline := time.Now().Add(30 * time.Second); err == nil; _, err = inspect(id) {
		if time.Now().After(deadline) {
			t.Fatalf("container %s outlived its owner", id)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func TestRealQEMUKillsUnderCgroupV2(t *testing.T) {
	qemu := NeedQEMU(t)
	res := MustRun(t, qemu, Spec{
		Script: `cat /proc/self/cgroup /sys/fs/cgroup/rig/memory.max
			echo "$GREETING" $(cat) $(stat -f -c %T /mem)
			awk '/MemTotal/ { print ($2 < 256 * 1024) ? "small" : "large" }' /proc/meminfo
			sleep 600 &
			hog hold=16 say=fits && echo warning >&2 && exec hog hold=96 say=survived`,
		Mounts: map[string]string{"/bin/hog": MustBuild(t, hogPackage)},
		Env:    []string{"GREETING=it's me"},
		Stdin:  "input",
		Tmpfs:  []string{"/mem"},
		Limit:  64 << 20,
		RAM:    256 << 20,
	})
	const want = "0::/rig\n67108864\nit's me input tmpfs\nsmall\nfits\n"
	if res.Stdout != want || res.Stderr != "warning\n" || !res.OOMKilled || res.ExitCode != killedStatus || res.TimedOut {
		t.Error(res)
	}
}

func TestRealQEMUTimesOut(t *testing.T) {
	res := MustRun(t, NeedQEMU(t), Spec{Script: "echo begun; sleep 600", Timeout: 5 * time.Second})
	if !res.TimedOut || res.OOMKilled || res.Stdout != "begun\n" {
		t.Error(res)
	}
}
