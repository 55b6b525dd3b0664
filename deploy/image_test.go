package deploy

import (
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

func TestRealImage(t *testing.T) {
	testenv.NeedDocker(t)
	image := headroomImage(t)
	expect(t, docker(t, "inspect", "--format={{.Config.User}}", image), "^65532:65532$")
	expect(t, docker(t, "run", "--rm", "--network=none", "--memory=64m", image, "limits", "--json"), `"limit_bytes": 67108864\b`)

	for name, c := range map[string]struct {
		flag   string
		status int
		want   string
	}{
		"works":     {"--tmpfs=/to:exec,mode=1777", 0, `\Ainstalled /to/headroom\n\z`},
		"noexec":    {"--tmpfs=/to:noexec,mode=1777", 0, `warning: .* not mounted noexec`},
		"read-only": {"--tmpfs=/to:ro,mode=1777", 1, `"/to" is on a read-only file system`},
		"full":      {"--tmpfs=/to:size=1m,mode=1777", 1, `"/to" is full: the program needs [\d.]+ MiB`},
		"root's":    {"--tmpfs=/to:mode=755", 1, `this user may not write to "/to"`},
		"no volume": {"--read-only", 1, `there is no folder "/to"`},
	} {
		t.Run("install/"+name, func(t *testing.T) {
			t.Parallel()
			cmd := command(t, "docker", "run", "--rm", "--network=none", c.flag, image, "install", "/to")
			out, err := cmd.CombinedOutput()
			if cmd.ProcessState.ExitCode() != c.status {
				t.Errorf("want status %d, got %v", c.status, err)
			}
			expect(t, string(out), c.want)
		})
	}
}
