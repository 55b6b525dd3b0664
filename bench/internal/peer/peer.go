// Package peer starts each of the ways to manage memory that the benchmarks
// compare. All are linked into one binary, so that they run the same code.
package peer

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// The ways to manage a program's memory.
const (
	Default      = "default"      // Go with no setting
	Automemlimit = "automemlimit" // as its blank import: 90% of the cgroup's limit
	Fixed        = "fixed"        // GOMEMLIMIT in the environment, for a limit that no cgroup shows
	Headroom     = "headroom"     // as its blank import: the zero Options
	Headroom50   = "headroom-50"  // the same, with HEADROOM_TARGET=50% in the environment
)

// All lists the peers in the order of the tables.
var All = []string{Default, Automemlimit, Fixed, Headroom, Headroom50}

// IsOurs reports whether p is headroom.
func IsOurs(p string) bool { return p == Headroom || p == Headroom50 }

// refreshEvery is far shorter than users choose, so that automemlimit loses
// nothing to a workload that lasts only seconds.
const refreshEvery = 100 * time.Millisecond

// Start puts p in charge of this process for good, and records in m how long
// that took and any pressure. Where the limit will change, automemlimit gets
// the refresh that its users would then turn on.
func Start(p string, m *meter.Meter, limitChanges bool) error {
	began := time.Now()
	var err error
	switch p {
	case Default, Fixed:
	case Automemlimit:
		opts := []memlimit.Option{memlimit.WithLogger(slog.Default())}
		if limitChanges {
			opts = append(opts, memlimit.WithRefreshInterval(context.Background(), refreshEvery))
		}
		_, err = memlimit.Set(opts...)
	case Headroom, Headroom50:
		_, err = headroom.Start(headroom.Options{})
	default:
		err = fmt.Errorf("no peer is called %q", p)
	}
	took := time.Since(began)
	if err != nil {
		return err
	}
	m.Record(func(r *meter.Report) { r.Startup = took })
	if IsOurs(p) {
		headroom.OnPressure(func(s headroom.State) { m.SawPressure(levels[s.Pressure]) })
	}
	return nil
}

var levels = map[headroom.Pressure]meter.Pressure{
	headroom.Normal:   meter.Normal,
	headroom.High:     meter.High,
	headroom.Critical: meter.Critical,
}
