package formats

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const containerStatsSample = `CONTAINER ID   NAME   CPU %   MEM USAGE / LIMIT   MEM %    NET I/O
635182503015   api    0.31%   150MiB / 160MiB     93.75%   96.4MB / 103MB
735182503015   db     0.31%   1.5GiB / 7.66GiB    19.58%   0B / 0B
`

func TestContainerStats(t *testing.T) {
	facts, _ := parse(openContainerStats, containerStatsSample+"NAME CPU(cores) MEMORY(bytes)\nweb-1  3m  200Mi  \n")
	c := facts.Containers
	wantFigures(t, []evidence.Figure{c[0].Use, c[1].Use, c[2].Use, c[2].Limit}, 150*mib, 1536*mib, 200*mib, -1)
	wantLimit(t, openContainerStats, containerStatsSample, 160*mib, evidence.ContainerLimit)
	wantLimit(t, openContainerStats, "db 0.3% 1GiB / 7.66GiB", 8224862371, evidence.HostLimit)
}

func FuzzContainerStats(f *testing.F) {
	fuzzParser(f, openContainerStats, containerStatsSample, "api-1  3m  200Mi")
}
