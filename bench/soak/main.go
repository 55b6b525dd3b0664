// Soak runs the file-sharing server and the flag API side by side in containers, through changing load, resized limits,
// a full disk and kills. It exits with 1 if either dies unasked, loses something or grows. Its README has the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv/harness"
)

const mib = 1 << 20

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	duration := f.Duration("duration", time.Hour, "how long to run")
	seed := f.Uint64("seed", 1, "chooses the schedule and the files")
	f.Require(fmt.Sprint("-duration is too short: every kind of event takes at least ", shortest), func() bool { return *duration >= shortest })
	return func(ctx context.Context, out *harness.Results) (err error) {
		s, err := prepare(*seed, out.Progress)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.close()) }()
		r := s.follow(ctx, newPlan(*duration, *seed))
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		out.Notes = []string{fmt.Sprintf("Seed %d, for %v. The acknowledged uploads held %s.", *seed, r.length.Round(time.Second), bytesize.Format(r.share.counts[sentBytes]))}
		return conclude(out, r)
	}
}

// conclude gives the verdicts even if the soak broke off, and fails unless all are met.
func conclude(out *harness.Results, r result) error {
	if out.Targets = judge(r); r.brokeOff == nil && slices.ContainsFunc(out.Targets, func(v harness.Verdict) bool { return v.Status != harness.Met }) {
		return errors.New("a target was missed")
	}
	return r.brokeOff
}
