package output

import (
	"fmt"
	"io"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/internal/bytesize"
)

// Progress tells of a run that has just ended. A limit of zero is none.
func Progress(out io.Writer, workload string, in peer.Peer, limit int64, t trial.Trial) {
	size := "no limit"
	if limit > 0 {
		size = bytesize.Format(limit)
	}
	fmt.Fprintf(out, "%-12s  %-12s  %9s  %s after %.1f s\n", workload, in, size, t.Outcome, t.Lifetime.Seconds())
	if t.Detail != "" {
		fmt.Fprintln(out, t.Detail)
	}
}
