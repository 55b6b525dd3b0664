package formats

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const podSample = `Containers:
  mesh:
    Image: mesh:1
    Restart Count: 0
    Limits:
      memory: 1Gi
    Environment:
      GOMEMLIMIT: 1073741824 (limits.memory)
  api:
    Container ID: containerd://1
    Image: api:1
    Last State: Terminated
      Reason: OOMKilled
      Exit Code: 137
    Restart Count: 3
    Limits:
      cpu: 2
      ephemeral-storage: 1Gi
      memory: 256Mi
    Requests:
      memory: 128Mi
    Environment:
      PASSWORD: secret
      GOGC: 200
`

func TestPod(t *testing.T) {
	facts, _ := parse(openPod, podSample)
	c := facts.Containers[1]
	wantFigures(t, []evidence.Figure{c.Limit, c.Request, c.ExitCode, c.Restarts}, 256*mib, 128*mib, 137, 3)
	if c.Name != "api" || !c.OOMKilled || facts.Containers[0].OOMKilled || len(facts.Settings) != 1 || facts.Settings[0].Name != "GOGC" {
		t.Errorf("the facts are %+v", facts)
	}
	wantLimit(t, openPod, podSample, 256*mib, evidence.ContainerLimit)
	wantLimit(t, openPod, "resources:\n  requests:\n    memory: 1Mi\n  limits:\n    memory: \"64Mi\"\n", 64*mib, evidence.ContainerLimit)
}

func FuzzPod(f *testing.F) { fuzzParser(f, openPod, podSample, "Reason: Evicted") }
