//go:build amd64 || arm64

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv"
)

func buildPlain(t *testing.T, cgo bool) string {
	testenv.NeedGo(t)
	path, err := testenv.Program{Package: "../internal/run/steer/testdata/plain", LDFlags: "-s -w", Cgo: cgo}.Build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// steered returns the command that runs a script, in which $0 is the plain program, under a limit that is only a setting.
func steered(t *testing.T, flags, script string, env ...string) *exec.Cmd {
	plain := buildPlain(t, false)
	args := append(strings.Fields("run --limit 200MiB "+flags), "/bin/sh", "-c", script, plain)
	cmd := exec.Command(testenv.MustBuild(t, "."), args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HEADROOM_BINARY=" + cmd.Path}, env...)
	return cmd
}

func TestRunSteers(t *testing.T) {
	const first, steering = "settings 188743680 100\n", "steering plain.bin: may write "
	const grow = `exec "$0" take=60 churn=50 sleep=400 tell`
	for name, c := range map[string]struct {
		flags, script, env string
		want               []string
		silent             bool
	}{
		"behind a script": {script: `sleep 0.3; "$0" take=80 under=120 churn=50 tell; :`,
			want: []string{steering + "the memory limit, gcstoptheworld in", `settings \d{8,9} 100\n`}},
		"batch": {flags: "--batch", script: `exec "$0" gogc=800 tell churn=300 sleep=400`,
			want: []string{"gcPercent", `settings \d+ 3200\n`, `GC took \d+% of Go's CPU, and paused it for .* \(stop-the-world collections: \d+\)`}},
		"the program's own limit": {script: `exec "$0" over=181 set=170 take=80 sleep=400 tell`,
			want: []string{"plain.bin has set its own memory limit", "settings 178257920 100\n"}},
		"the user's limit":        {script: grow, env: "GOMEMLIMIT=170MiB", want: []string{"settings 178257920 100\n"}},
		"fixed":                   {flags: "--fixed", script: grow, want: []string{first}, silent: true},
		"exec":                    {flags: "--exec", script: grow, want: []string{first}, silent: true},
		"a build":                 {flags: "--build --batch", script: grow, want: []string{"without --batch", first}, silent: true},
		"observe":                 {script: grow, env: "HEADROOM=observe", want: []string{"settings 9223372036854775807 100\n"}, silent: true},
		"fixed below one steered": {script: `exec "$HEADROOM_BINARY" run --fixed -q "$0" take=60 sleep=400 tell`, want: []string{first}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out, err := steered(t, c.flags, c.script, strings.Fields(c.env)...).CombinedOutput()
			if err != nil || c.silent && strings.Contains(string(out), steering) {
				t.Fatalf("%v: %s", err, out)
			}
			for _, want := range c.want {
				expectInOrder(t, string(out), want)
			}
			if name == "behind a script" && strings.Contains(string(out), first) {
				t.Errorf("the limit did not move: %s", out)
			}
		})
	}
}

func TestRunSwitchesBackADescendantThatOutlivesIt(t *testing.T) {
	// The script ends once the program is steered, and the program then waits for us.
	cmd := steered(t, "--batch", `exec 3<&0 4>&1; { "$0" gogc=800 say read tell <&3 & } | { read line; exec 5<&0; cat <&5 >&4 & }`)
	input, keepOpen, _ := os.Pipe()
	output, written, _ := os.Pipe()
	defer output.Close()
	cmd.Stdin, cmd.Stdout = input, written
	var stderr strings.Builder
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Millisecond
	_ = cmd.Run() // the descendant holds its stderr open
	input.Close()
	written.Close()
	keepOpen.Close()
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "settings 188743680 100\n" || !cmd.ProcessState.Success() {
		t.Errorf("got %q and %v", line, cmd.ProcessState)
	}
}

func TestRealRunSaysOnceThatAProgramIsClosedToIt(t *testing.T) {
	// One that its user cannot read is not dumpable, like one with file capabilities.
	result := testenv.MustRun(t, testenv.NeedDocker(t), testenv.Spec{
		Script: `cp /opt/plain /tmp; chmod 111 /tmp/plain; exec /opt/headroom run sh -c '/tmp/plain sleep=2000 & /tmp/plain sleep=2000; wait'`,
		Mounts: map[string]string{"/opt/headroom": testenv.MustBuild(t, "."), "/opt/plain": buildPlain(t, false)},
		Limit:  256 * bytesize.MiB, User: "1000",
	})
	if !result.OK() || strings.Count(result.Stderr, "cannot steer plain") != 1 || strings.Contains(result.Stderr, "may write") {
		t.Error(result)
	}
}

// rescues are killed in 256 MiB under a fixed GOMEMLIMIT. Each is a script, in which $0 is the program.
var rescues = []struct{ name, script string }{
	{"cgo", "exec $0 live=80 cgo=120 churn=500"},
	{"mmap", "exec $0 live=80 mmap=120 churn=500"},
	{"tmpfs", "exec $0 live=80 tmpfs=120 churn=500"},
	{"child", "exec $0 live=80 churn=200 child=115"},
	{"two programs", "$0 live=85 churn=2000 & $0 live=85 churn=2000 && wait $!"},
}

func TestRealRunSteersAStrippedProgram(t *testing.T) {
	docker := testenv.NeedDocker(t)
	const limit = 256 * bytesize.MiB
	check := func(name, script string, change func(*testenv.Spec)) {
		t.Run(name, func(t *testing.T) {
			for _, flags := range []string{"--fixed", ""} {
				// Docker gives no capability to a user other than root.
				spec := testenv.Spec{
					Script: "exec /opt/headroom run " + flags + ` sh -c "$SCRIPT" /opt/plain`, Env: []string{"SCRIPT=" + script},
					Mounts: map[string]string{"/opt/headroom": testenv.MustBuild(t, "."), "/opt/plain": buildPlain(t, name == "cgo")},
					Limit:  limit, User: "1000", Tmpfs: []string{"/shm"}, Timeout: 2 * time.Minute,
				}
				change(&spec)
				if result := testenv.MustRun(t, docker, spec); flags == "" && !result.OK() || flags != "" && !result.OOMKilled {
					t.Errorf("with flags %q: %v", flags, result)
				}
			}
		})
	}
	for _, c := range rescues {
		check(c.name, c.script, func(*testenv.Spec) {})
	}
	check("linked objects", "exec $0 link=190 swap=150", func(*testenv.Spec) {})
	check("a limit that shrinks", "exec $0 live=20 say under=256 leak=150 churn=500", func(spec *testenv.Spec) {
		spec.Limit, spec.Resizes = 4*limit, []testenv.Resize{{On: "now", Limit: limit}}
	})
}

func TestRealRunSteersOnCgroupV2(t *testing.T) {
	qemu := testenv.NeedQEMU(t)
	script := `mkdir -p /shm; mount -t tmpfs tmpfs /shm; cd /sys/fs/cgroup; mkdir box; echo 256M >box/memory.max
try() {
	sh -c 'echo $$ >box/cgroup.procs; exec /opt/puppet as=1000 /opt/headroom run sh -c "$0" /opt/plain' "$2"
	echo "$1: status $?"; rm -f /shm/file
}
`
	// Under emulation it takes about a second to open a program, in which two of them would fill the limit.
	emulated := strings.NewReplacer("$0 ", "$0 moved ", "churn=500", "churn=200", "churn=2000", "churn=400")
	for _, c := range rescues {
		script += fmt.Sprintf("try '%s' '%s'\n", c.name, emulated.Replace(c.script))
	}
	script += "echo 1G >box/memory.max; (sleep 2; echo 256M >box/memory.max) &\ntry shrinking 'exec $0 live=20 under=256 leak=150 churn=200'\n"
	mounts := runMounts(t)
	mounts["/opt/plain"] = buildPlain(t, true)
	result := testenv.MustRun(t, qemu, testenv.Spec{Script: script, Mounts: mounts, RAM: 1024 * bytesize.MiB, Timeout: 5 * time.Minute})
	if strings.Count(result.Stdout, ": status 0\n") != len(rescues)+1 || strings.Contains(result.Stderr, "out of memory") {
		t.Error(result)
	}
}
