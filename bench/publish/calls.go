package main

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
)

const nanoseconds = "ns/op"

// callLine has the call, the peer, which is the last part of a name in bench/micro, the cores, and the figures.
var callLine = regexp.MustCompile(`(?m)^Benchmark(\S+)/(?:way=)?([^/\s]+?)(?:-(\d+))?[ \t]+\d+[ \t]+(.*)$`)

// readCalls adds the lines of go test -bench.
func (res *result) readCalls(text string) error {
	for _, match := range callLine.FindAllStringSubmatch(text, -1) {
		r := res.row(fmt.Sprintf("%s, -cpu %s", match[1], cmp.Or(match[3], "1")), peer.Peer(match[2]))
		r.Outcomes[trial.Finished]++
		for fields := strings.Fields(match[4]); len(fields) > 0; fields = fields[2:] {
			value, err := strconv.ParseFloat(fields[0], 64)
			if err != nil || len(fields) < 2 || math.IsNaN(value) || math.IsInf(value, 0) {
				return fmt.Errorf("%q is not a benchmark's line", match[0])
			}
			r.record(fields[1], value)
		}
	}
	return nil
}

// judgeCalls holds the targets of single calls, since go test has no place for them.
func judgeCalls(res result) (verdicts []target.Verdict) {
	for _, rows := range res.byWorkload() {
		times := map[peer.Peer]trial.Summary{}
		for _, r := range rows {
			times[r.Peer] = r.figure(nanoseconds)
		}
		var v target.Verdict
		switch {
		case times["sync.Pool"].N > 0:
			v = target.AtMost("at most 1.2 of sync.Pool's time", 1.2, times["bufpool"], times["sync.Pool"], "sync.Pool")
		case times["gzhttp"].N > 0:
			v = target.AtMost("as fast as gzhttp", 1, times[peer.Headroom], times["gzhttp"], "gzhttp")
		case times["semaphore"].N > 0:
			ours := times[peer.Headroom]
			v = target.Verdict{Target: "under 100 ns", Figure: number(ours.Median) + " ns", Status: target.MetIf(ours.N > 0 && ours.Median < 100)}
		default:
			continue
		}
		v.Workload = rows[0].Workload
		verdicts = append(verdicts, v)
	}
	return verdicts
}
