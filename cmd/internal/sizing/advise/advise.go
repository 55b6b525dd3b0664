// Package advise sizes the containers of a Kubernetes fleet from their history in Prometheus.
//
// Prometheus reduces each container's series over time and across scrapers, in a bounded number of queries.
// The answers are aggregated into workloads as they arrive, and each container of a workload is then judged alone.
package advise

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/advise/promapi"
)

// The bounds on what is asked.
const (
	MaxWindow     = 180 * day
	MaxContainers = 500_000 // over all pods that existed in the window
)

// A Source answers queries. A *promapi.Client is one.
type Source interface {
	Query(ctx context.Context, q promapi.Query, each func(promapi.Series) error) (warnings []string, err error)
}

// Options say what to look at, and how carefully to size it.
type Options struct {
	Window       time.Duration
	End          time.Time // zero for now
	Selector     Selector
	ClusterLabel string        // tells clusters apart; "cluster" if empty
	MinHistory   time.Duration // below which nothing is shrunk
	Margin       float64       // of a limit above the peak, as a share
	Progress     func(metric string)
}

// Check returns an error if the options are out of bounds.
func (o Options) Check() error {
	switch {
	case o.Window < time.Hour || o.Window > MaxWindow:
		return fmt.Errorf("the window must be from 1 hour to %s", formatSpan(MaxWindow))
	case o.Margin < 0.15:
		return fmt.Errorf("the margin must be at least 15%%, since a peak above %.0f%% of the limit is too tight", tightShare*100)
	case o.ClusterLabel != "" && !labelName().MatchString(o.ClusterLabel):
		return fmt.Errorf("%q is not a label's name", o.ClusterLabel)
	}
	return nil
}

// Run reads the history and judges it. A query that fails is an error; series that are missing, and answers
// that are partial, are named in the report and keep what they bear on from being shrunk.
func Run(ctx context.Context, source Source, o Options) (*Report, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	o.ClusterLabel = cmp.Or(o.ClusterLabel, "cluster")
	now := time.Now()
	h := newHistory(newWindow(o.Window, o.End, now), o)
	if err := h.gather(ctx, source); err != nil {
		return nil, err
	}
	return h.report(cmp.Or(o.End, now)), nil
}
