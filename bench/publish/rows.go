package main

import (
	"slices"
	"strconv"

	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
)

// results holds each measured section by its name.
type results map[string]result

type result struct {
	Setup    string           `json:"setup"`
	Commands []string         `json:"commands"`
	Rows     []row            `json:"rows"`
	Targets  []target.Verdict `json:"targets"`
}

// A row is every run of one workload under one peer.
type row struct {
	Workload string                `json:"workload"`
	Peer     peer.Peer             `json:"peer"`
	Limit    int64                 `json:"limit_bytes,omitempty"`
	Outcomes map[trial.Outcome]int `json:"outcomes"`
	Pressure meter.Pressure        `json:"worst_pressure,omitempty"`
	// Figures has a value for each run that finished.
	Figures map[string][]float64 `json:"figures"`
}

// ourPeers are the names under which the commands run some part of headroom.
var ourPeers = []peer.Peer{peer.Headroom, "governor", "reserve", "bufpool", "bufpool-noclear", "httpcompress", "headroom-share"}

func (r row) ours() bool { return slices.Contains(ourPeers, r.Peer) }

func (r row) runs() (n int) {
	for _, count := range r.Outcomes {
		n += count
	}
	return n
}

func (r row) figure(name string) trial.Summary { return trial.Summarise(r.Figures[name]) }

// record keeps six digits, which is more than any figure means.
func (r row) record(name string, value float64) {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 6, 64), 64) // its own output
	r.Figures[name] = append(r.Figures[name], value)
}

// row returns the row of that workload and peer, which it adds if there is none.
func (res *result) row(workload string, p peer.Peer) *row {
	i := slices.IndexFunc(res.Rows, func(r row) bool { return r.Workload == workload && r.Peer == p })
	if i < 0 {
		i = len(res.Rows)
		res.Rows = append(res.Rows, row{Workload: workload, Peer: p, Outcomes: map[trial.Outcome]int{}, Figures: map[string][]float64{}})
	}
	return &res.Rows[i]
}

// byWorkload groups the rows, in the order in which their workloads first come.
func (res result) byWorkload() (groups [][]row) {
	for _, r := range res.Rows {
		if i := slices.IndexFunc(groups, func(g []row) bool { return g[0].Workload == r.Workload }); i >= 0 {
			groups[i] = append(groups[i], r)
		} else {
			groups = append(groups, []row{r})
		}
	}
	return groups
}
