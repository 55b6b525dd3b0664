package main

import (
	"fmt"
	"io"
	"time"

	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/internal/bytesize"
)

// report writes Markdown.
func report(out io.Writer, o options, r result, verdicts []target.Verdict) error {
	w := output.NewTables(out, output.ThisHost())
	fmt.Fprintf(w, "Seed %d, for %v. The acknowledged uploads held %s.\n", o.seed, r.length.Round(time.Second), bytesize.Format(r.share.counts[sentBytes]))
	w.Header("Target", "Server", "Measured", "Status")
	for _, v := range verdicts {
		w.Row(v.Target, v.Workload, v.Figure, string(v.Status))
	}
	return w.Flush()
}
