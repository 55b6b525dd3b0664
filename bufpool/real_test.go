package bufpool_test

import (
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

func TestRealABurstOfThreeTimesTheLimit(t *testing.T) {
	docker := testenv.NeedDocker(t)
	burst := func(t *testing.T, mode string, flags ...string) testenv.Result {
		return testenv.MustRun(t, docker, testenv.Spec{
			Command: append([]string{"/burst"}, flags...), Env: []string{"HEADROOM=" + mode}, Limit: 256 * mib,
			Mounts: map[string]string{"/burst": testenv.MustBuild(t, "./testdata/burst")},
		})
	}
	if result := burst(t, "off", "-hold=5s"); !result.OOMKilled {
		t.Fatalf("the default is not killed, so this shows nothing: %v", result)
	}
	for name, flags := range map[string][]string{
		"within its share":    {"-hold=200ms"},
		"with a stalled line": {"-hold=1500ms"},
		"beside a large heap": {"-hold=200ms", "-heap=160"},
	} {
		t.Run(name, func(t *testing.T) {
			if result := burst(t, "on", flags...); !result.OK() {
				t.Error(result)
			} else {
				t.Log(result)
			}
		})
	}
}
