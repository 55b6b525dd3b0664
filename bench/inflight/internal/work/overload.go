package work

import (
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/httpmem"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// The peers that gate a server with go-rtml, named for their GOMEMLIMIT as a
// percentage of the limit: that of its README, and that of automemlimit.
const (
	RTML80 = "rtml-80"
	RTML90 = "rtml-90"
)

const (
	admitting     = "admit"
	admittingCost = "admit-cost"
)

// OverloadLength is how long the overload must last to meet its target.
const OverloadLength = 2 * time.Minute

// IsMemLimitReached is go-rtml's function of that name. It takes a flag of the
// linker's, so only a binary that was built for it sets this.
var IsMemLimitReached func() bool

var (
	uploadOverload = overload{uploads: true}.workload("overload", OverloadLength,
		"uploads of 2 to 6 MiB, read with io.ReadAll and held for 250 to 750 ms, at ten times the rate that fits")
	getOverload = overload{}.workload("overload-get", 10*time.Second,
		"the same overload of GETs, which allocate as much and have no length to go by")
)

// An overload is a server whose requests hold memory while they wait for a backend.
type overload struct{ uploads bool }

func (o overload) workload(name string, length time.Duration, about string) Workload {
	// A shorter run saves time, and can only spare go-rtml a kill.
	theirs := min(length, 20*time.Second)
	return Workload{
		Name: name, About: about, Kind: Overload, Limit: 256 * mib, Runs: 1,
		Length: length, FullLength: OverloadLength,
		Peers: []Peer{
			goDefault,
			{Name: RTML80, MemoryLimit: 0.8, Length: theirs},
			{Name: RTML90, manager: peer.Automemlimit, Length: theirs},
			{Name: admitting, Ours: true, manager: peer.Headroom},
			{Name: admittingCost, Ours: true, manager: peer.Headroom},
		},
		Columns: []harness.Column{
			harness.Plain(Lasted), harness.Plain(reached), harness.More(Served), harness.Plain(Best),
			harness.Less(medianLatency), harness.Less(tailLatency), harness.Plain(refusalLatency), harness.Plain(lost), harness.Plain(Recovery),
		},
		Probe: o.findBest, Drive: o.overwhelm, run: o.run,
	}
}

func (o overload) run(p *process) (err error) {
	var handler http.Handler = o
	switch p.Peer {
	case RTML80, RTML90:
		if handler, err = behindRTML(o); err != nil {
			return err
		}
	case admitting:
		handler = httpmem.Admit(o)
	case admittingCost:
		handler = httpmem.Admit(o, httpmem.Cost(o.cost))
	}
	return p.serve(&http.Server{Handler: handler})
}

// cost is what the handler's author would know of a request.
func (o overload) cost(r *http.Request) int64 {
	if o.uploads {
		return 2 * r.ContentLength // io.ReadAll gathers pieces, and then joins them
	}
	return int64(number(r, "size"))
}

// ServeHTTP answers with the checksum of what it held.
func (o overload) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var held []byte
	if o.uploads {
		var err error
		if held, err = io.ReadAll(r.Body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	} else {
		held = make([]byte, number(r, "size"))
		fill(held, 0)
	}
	select {
	case <-time.After(time.Duration(number(r, "wait")) * time.Microsecond):
		fmt.Fprint(w, crc32.ChecksumIEEE(held))
	case <-r.Context().Done():
	}
}

// number returns a parameter of the query, or zero.
func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name))
	return n
}
