package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv"
)

func runMounts(t *testing.T) map[string]string {
	return map[string]string{"/opt/headroom": testenv.MustBuild(t, "."), "/opt/puppet": testenv.MustBuild(t, puppetPackage)}
}

func expectInOrder(t *testing.T, text string, patterns ...string) {
	t.Helper()
	rest := text
	for _, pattern := range patterns {
		at := regexp.MustCompile(pattern).FindStringIndex(rest)
		if at == nil {
			t.Errorf("no %q in its place in:\n%s", pattern, text)
			return
		}
		rest = rest[at[1]:]
	}
}

func TestRealRunSavesAProgramThatIsKilledAlone(t *testing.T) {
	docker := testenv.NeedDocker(t)
	spec := testenv.Spec{Command: []string{"/opt/puppet", "churn=160"}, Mounts: runMounts(t), Limit: 256 * bytesize.MiB}
	if alone := testenv.MustRun(t, docker, spec); !alone.OOMKilled {
		t.Fatalf("it survives without help: %v", alone)
	}
	spec.Command = append([]string{"/opt/headroom", "run", "--"}, spec.Command...)
	wrapped := testenv.MustRun(t, docker, spec)
	if !wrapped.OK() {
		t.Fatal(wrapped)
	}
	expectInOrder(t, wrapped.Stderr, `of the cgroup's 256 MiB`, `largest process puppet`, `no OOM kill`)
}

func TestRealRunInAContainer(t *testing.T) {
	docker := testenv.NeedDocker(t)
	for name, c := range map[string]struct {
		flags, script string
		status        int
		want          []string
	}{
		"child killed": {script: "exec /opt/puppet hold=200", status: 137,
			want: []string{"largest process puppet", "1 OOM kill", "the kernel killed the command\n"}},
		"grandchild killed": {script: "/opt/puppet hold=200; exit 3", status: 3,
			want: []string{"1 OOM kill", "the kernel killed a process in the command's cgroup"}},
		"killed, quietly": {flags: "--quiet", script: "exec /opt/puppet hold=200", status: 137,
			want: []string{`\Aheadroom: out of memory: the kernel killed the command\n\z`}},
		"plain SIGKILL":  {script: "kill -9 $$", status: 137, want: []string{"no OOM kill", "ended by signal 9"}},
		"PID 1 forwards": {script: `trap "exit 5" TERM; (kill 1; :); while :; do sleep 0.1; done`, status: 5},
		"PID 1 reaps": {script: `orphan=$(sleep 0.1 >&- & echo $!); while [ -e /proc/$orphan ]; do sleep 0.1; done; exit $PPID`,
			status: 1, want: []string{"no OOM kill"}},
		"tighter kernel limit": {flags: "--limit 1GiB --enforce", script: "true",
			want: []string{"more than the cgroup's 100 MiB", "the kernel already enforces 100 MiB"}},
		"watchdog finds an orphan": {flags: "--limit 30MiB --enforce",
			script: `(/opt/puppet name=daemon hold=60 sleep &) | cat`,
			want:   []string{"a watchdog enforces 30 MiB, not the kernel", "the watchdog killed daemon", "1 OOM kill"}},
	} {
		t.Run(name, func(t *testing.T) {
			result := testenv.MustRun(t, docker, testenv.Spec{
				Script: "exec /opt/headroom run " + c.flags + ` sh -c "$SCRIPT"`,
				Env:    []string{"SCRIPT=" + c.script},
				Mounts: runMounts(t),
				Limit:  100 * bytesize.MiB,
			})
			if result.ExitCode != c.status || result.TimedOut {
				t.Errorf("want status %d: %v", c.status, result)
			}
			expectInOrder(t, result.Stderr, c.want...)
		})
	}
}

// enforceScenarios prints each scenario's name, the child's cgroup, what run says, and the cgroups left behind.
const enforceScenarios = `
exec 2>&1
export PATH=/opt:$PATH
cd /sys/fs/cgroup

group() { mkdir $1; chown -R $2 $1; }
subtree() { group $1 $2; echo +memory >$1/cgroup.subtree_control; group $1/shell $2; }
# scenario NAME GROUP USER [SCRIPT]
scenario() {
	echo "== $1"
	sh -c 'echo $$ >$0/cgroup.procs; exec puppet as=$1 headroom run --limit 40MiB --enforce sh -c "$2" "\$HOME"' $2 $3 \
		"cat /proc/self/cgroup; ${4:-exec puppet hold=80 sleep}"
	echo "status $?, left $(find . -name 'headroom-*' ! -name '*.scope' | wc -l), controllers [$(cat $2/cgroup.subtree_control)]"
}

group alone 1000
scenario alone alone 1000
scenario fits alone 1000 'puppet churn=22'
scenario grandchild alone 1000 'puppet hold=80; exit 3'

subtree beside 1000
sleep 600 & echo $! >beside/shell/cgroup.procs
scenario beside beside/shell 1000

subtree limited 1000
echo 200M >limited/shell/memory.max
sleep 600 & echo $! >limited/shell/cgroup.procs
scenario limited limited/shell 1000

group roots 0
scenario root roots 0
scenario stranger roots 1000
scenario sudo alone 0

group marked 0
puppet mark=marked
scenario marked marked 0

# This systemd-run does what the real one does for a scope, and like old ones it refuses --expand-environment.
subtree user@1000.service 1000
sleep 600 & echo $! >user@1000.service/shell/cgroup.procs
mkdir -p /fake
cat >/fake/systemd-run <<'END'
#!/bin/sh
[ "$1 $2" = "--user --scope" ] && [ -z "$NO_BUS" ] || exit 1
unit=run-$$
while [ "$1" != -- ]; do
	case $1 in --unit=*) unit=${1#*=};; --expand-environment*) exit 1;; esac
	shift
done
shift
scope=/sys/fs/cgroup/user@1000.service/$unit.scope
mkdir $scope && echo $$ >$scope/cgroup.procs && exec "$@"
END
chmod -R 755 /fake
PATH=/fake:$PATH
scenario systemd user@1000.service/shell 1000 'echo $0; exec puppet hold=80 sleep'
export NO_BUS=1
scenario no-bus user@1000.service/shell 1000

scenario daemon alone 1000 'sleep 600 >&- 2>&- &'
`

func TestRealRunEnforcesOnCgroupV2(t *testing.T) {
	result := testenv.MustRun(t, testenv.NeedQEMU(t), testenv.Spec{Script: enforceScenarios, Mounts: runMounts(t), Timeout: 5 * time.Minute})
	if result.TimedOut {
		t.Fatal(result)
	}
	outputs := map[string]string{}
	for section := range strings.SplitSeq(result.Stdout, "== ") {
		name, output, _ := strings.Cut(section, "\n")
		outputs[name] = output
	}

	const byKernel, tidy = "the kernel enforces 40 MiB", `, left 0, controllers \[\]`
	killedIn := func(group string) []string {
		return []string{byKernel, "0::/" + group + `/headroom-\d+\n`, "the kernel killed the command", "status 137" + tidy}
	}
	watchedIn := func(group string) []string {
		return []string{"a watchdog enforces 40 MiB", "0::/" + group + "\n", "the watchdog killed puppet", "status 137" + tidy}
	}
	for name, want := range map[string][]string{
		"alone":      killedIn("alone"),
		"fits":       {byKernel, "no OOM kill", "status 0" + tidy},
		"grandchild": {byKernel, "the kernel killed a process", "status 3" + tidy},
		"beside":     killedIn("beside"),
		"limited":    watchedIn("limited/shell"),
		"root":       watchedIn("roots"),
		"stranger":   watchedIn("roots"),
		"sudo":       watchedIn("alone"),
		"marked":     killedIn("marked"),
		"systemd":    {byKernel, `0::/user@1000.service/headroom-.*\.scope/headroom-\d+\n\$HOME\n`, "the kernel killed the command", "status 137" + tidy},
		"no-bus":     watchedIn("user@1000.service/shell"),
		"daemon":     {byKernel, "is still in use", "status 0"},
	} {
		t.Run(name, func(t *testing.T) { expectInOrder(t, outputs[name], want...) })
	}
}
