package headroom_test

import (
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

func TestRealTheGatesSaveWhatTheKernelKills(t *testing.T) {
	docker := testenv.NeedDocker(t)
	for name, steps := range map[string]string{
		"a burst of three times the limit": "burst=768",
		"a burst beside a large heap":      "live=150 churn=300 burst=256",
		"a reservation for mmap":           "live=90 churn=300 claim=110",
		"an overloaded server":             "overload=1500",
	} {
		t.Run(name, func(t *testing.T) {
			if result := testenv.MustRun(t, docker, guest(t, steps, "HEADROOM=observe")); !result.OOMKilled {
				t.Fatalf("it is not killed without them, so this shows nothing: %v", result)
			}
			if r, _ := mustFinish(t, docker, guest(t, steps)); r.Work.Delayed == 0 || r.Stuck {
				t.Errorf("%+v", r)
			}
		})
	}
}

func TestRealOneBodyCannotKill(t *testing.T) {
	docker := testenv.NeedDocker(t)
	if result := testenv.MustRun(t, docker, guest(t, "post=160", "HEADROOM=observe")); !result.OOMKilled {
		t.Fatalf("it is not killed without Admit, so this shows nothing: %v", result)
	}
	for steps, want := range map[string]string{"post=160": "gathering: http: request body too large", "post=80": "gathering: <nil>"} {
		if _, result := mustFinish(t, docker, guest(t, steps)); !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: %v", steps, result)
		}
	}
}

// Small requests leak on into Critical pressure. Large ones stop fitting well before it.
func TestRealALeakFailsTheLivenessProbe(t *testing.T) {
	docker := testenv.NeedDocker(t)
	for _, steps := range []string{"leaky=1", "leaky=70"} {
		t.Run(steps, func(t *testing.T) {
			t.Parallel()
			// Once stuck, the gate lets the request that is waiting through, and that may be the end.
			result := testenv.MustRun(t, docker, guest(t, steps))
			probeFailed := result.OK() && strings.Contains(result.Stderr, "the liveness probe fails")
			if !strings.Contains(result.Stderr, "refusing work") || !probeFailed && (steps == "leaky=1" || !result.OOMKilled) {
				t.Error(result)
			}
		})
	}
}
