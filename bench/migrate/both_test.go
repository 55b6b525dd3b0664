package migrate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

func TestRealBothImported(t *testing.T) {
	docker := testenv.NeedDocker(t)
	program := testenv.MustBuild(t, "./testdata/both")
	for _, c := range []struct {
		name, env, args string
		fixed           int // the MiB that automemlimit sets, or 0 if the governor is in charge
		says            string
	}{
		{name: "as it is", fixed: 230, says: "GOMEMLIMIT is yours and kept"},
		{name: "observe", env: "HEADROOM=observe", fixed: 230, says: "leaves no margin"},
		{name: "force", env: "HEADROOM=force", fixed: 230},
		{name: "automemlimit off", env: "AUTOMEMLIMIT=off", says: "AUTOMEMLIMIT is off"},
		{name: "headroom off", env: "HEADROOM=off", fixed: 230},
		{name: "from main", env: "AUTOMEMLIMIT=off", args: "-late", fixed: 180},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			result := testenv.MustRun(t, docker, testenv.Spec{
				Command: strings.Fields("/both " + c.args), Env: strings.Fields(c.env),
				Mounts: map[string]string{"/both": program}, Limit: 256 << 20,
			})
			var before, after int
			if _, err := fmt.Sscan(result.Stdout, &before, &after); err != nil || !result.OK() || !strings.Contains(result.Stderr, c.says) {
				t.Fatal(result)
			}
			if c.fixed > 0 && (before != c.fixed || after != c.fixed) || c.fixed == 0 && after > before-32 {
				t.Errorf("GOMEMLIMIT went from %d to %d MiB: %v", before, after, result)
			}
			t.Logf("GOMEMLIMIT was %d MiB, and then %d", before, after)
		})
	}
}
