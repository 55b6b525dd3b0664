package tune_test

import (
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
)

func TestAServerIsJudgedByLatencyAndErrors(t *testing.T) {
	for name, test := range map[string]struct {
		maxP99       time.Duration
		errorsBelow  int64
		least, below int64
	}{
		"a tenth slower": {least: 370, below: 430},
		"a fixed p99":    {maxP99: 170 * time.Millisecond, least: 342, below: 365},
		"errors":         {maxP99: time.Second, errorsBelow: 350 * mib, least: 350, below: 380},
	} {
		m := newMachine(programs["many pointers"], 0.005, 1)
		m.alter = func(_ int, r *tune.Run) {
			r.Service = &tune.Service{Requests: 1000, P99: r.Elapsed / 100}
			if r.Elapsed = 20 * time.Second; m.trial.Soft > 0 && m.trial.Soft < test.errorsBelow*9/10 {
				r.Service.Errors = 5
			}
		}
		opts := tune.DefaultOptions()
		opts.MaxP99 = test.maxP99
		if report, rec := mustRecommend(t, m, opts); report.Measure != tune.ByLatency || rec.Limit < test.least*mib || rec.Limit > test.below*mib {
			t.Errorf("%s: %v by %s", name, rec.Setting, report.Measure)
		}
	}
}
