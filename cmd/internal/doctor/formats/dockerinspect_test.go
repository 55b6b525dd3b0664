package formats

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const dockerSample = `"OOMKilled": true,
"ExitCode": 137,
"ExitCode": 1,
"Name": "/api",
"Memory": 268435456,
"MemorySwap": 536870912,
"OOMKilled": false,
"Memory": 0,
`

func TestDockerInspect(t *testing.T) {
	facts, _ := parse(openDockerInspect, dockerSample)
	c := facts.Containers
	wantFigures(t, []evidence.Figure{c[0].ExitCode, c[0].Limit, c[1].Limit}, 137, 256*mib, -1)
	if c[0].Name != "api" || !c[0].OOMKilled || c[1].OOMKilled {
		t.Errorf("the containers are %+v", c)
	}
	wantLimit(t, openDockerInspect, "$ docker inspect -f '{{.State.OOMKilled}} {{.HostConfig.Memory}}' api\ntrue 67108864", 64*mib, evidence.ContainerLimit)
	wantLimit(t, openDockerInspect, dockerSample, 256*mib, evidence.ContainerLimit)
}

func FuzzDockerInspect(f *testing.F) {
	fuzzParser(f, openDockerInspect, dockerSample, `{"Status":"exited","OOMKilled":false,"ExitCode":137}`)
}
