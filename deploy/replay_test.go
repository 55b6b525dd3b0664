package deploy

import (
	"os/exec"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

// killed is the exit status after SIGKILL, which only the kernel sends in these tests.
const killed = "137"

// TestRealPatchesReplayedInDocker takes every value of the containers from the patched manifest.
func TestRealPatchesReplayedInDocker(t *testing.T) {
	testenv.NeedDocker(t)
	needTool(t, "busybox", "busybox-static")
	k := newKubectl(t)
	busybox, _ := exec.LookPath("busybox")
	busybox, headroom := imageOf(t, "busybox", busybox), headroomImage(t)
	plain := imageOf(t, "app", testenv.MustBuild(t, "../cmd/internal/run/supervise/testdata/puppet"))
	governed := imageOf(t, "app", testenv.MustBuild(t, "../internal/testenv/victim"))
	replay := func(t *testing.T, app, manifest string) *pod {
		return newPod(t, manifest, map[string]string{"your-app": app, "your-registry/headroom": headroom, "busybox": busybox})
	}

	t.Run("run", func(t *testing.T) {
		// 150 MiB fits the example's limit, and the collector's doubling of it does not.
		example := k.example(t, `{"containers": [{"name": "app", "args": ["churn=150", "say=finished"]}]}`)
		replay(t, plain, example).finish("app", killed)

		pod := replay(t, plain, k.patch(t, example, "run"))
		expect(t, pod.finish("headroom-install", "0"), `\Ainstalled /headroom/bin/headroom\n\z`)
		expect(t, pod.finish("headroom-install", "0"), "up to date")
		expect(t, pod.finish("app", "0"), "finished", "of the cgroup's 256 MiB", "no OOM kill")
	})

	t.Run("run, observed", func(t *testing.T) {
		example := k.example(t, `{"containers": [{"name": "app", "args": ["churn=150"]}]}`)
		pod := replay(t, plain, k.patch(t, example, "run", "observe"))
		pod.finish("headroom-install", "0")
		expect(t, pod.finish("app", killed), "would set GOMEMLIMIT")
	})

	const leaking = `{"containers": [{"name": "app", "args": ["leak", "4"],
		"resources": {"requests": {"memory": "96Mi"}, "limits": {"memory": "96Mi"}}}]}`

	t.Run("recordings, observed", func(t *testing.T) {
		pod := replay(t, governed, k.patch(t, k.example(t, leaking), "recordings", "observe"))
		expect(t, pod.finish("app", killed), "observing memory")
		pod.Containers[0].Args = []string{"calm"}
		app := pod.start("app")
		awaitLog(t, app, "headroom: last run: ")
		// What "kubectl debug --target" does.
		expect(t, docker(t, "run", "--rm", "--network=none", "--pid=container:"+app, "--user=10001:10001", "--cap-drop=ALL",
			headroom, "doctor", "/proc/1/root/headroom/recordings"), "main.rememberSessions")
	})

	t.Run("sidecar", func(t *testing.T) {
		pod := replay(t, governed, k.patch(t, k.example(t, leaking), "sidecar", "observe"))
		sidecar := pod.start("headroom-record")
		awaitLog(t, sidecar, "waiting")
		pod.finish("app", killed)
		awaitLog(t, sidecar, "to start again")
		// The limit is the program's, and not the sidecar's own.
		expect(t, logs(t, sidecar), "the verdict on app", "of 96 MiB")
	})
}
