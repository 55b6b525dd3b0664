package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

const publishedN = 5000

// publishedLimits are those of Patharlagadda (2024), in GB on an 8 GB machine.
var publishedLimits = []string{"7", "6.5", "6", "5.5"}

const gcShare = "% of CPU in GC"

// scaled returns a published size at this N, in whole MiB.
func (s stage) scaled(bytes float64) int64 {
	scale := float64(s.n) / publishedN
	return int64(bytes*scale*scale/bytesize.MiB) * bytesize.MiB
}

// sweep runs tune in a container that is large enough for Go's defaults. As published, nothing enforces the limits.
func (s stage) sweep(ctx context.Context, unlimited, limited string, published []string, tags ...string) error {
	docker, dockerErr := testenv.Docker()
	headroom, buildErr := cli.Build()
	binary, err := testenv.Program{Package: harness.Module + "/bench/sweep", Tags: strings.Join(tags, ",")}.Build()
	if err = errors.Join(dockerErr, buildErr, err); err != nil {
		return err
	}
	var limits []string
	rows := []harness.Series{{Workload: "no limit", Peer: unlimited}}
	for _, text := range published {
		gigabytes, _ := strconv.ParseFloat(text, 64) // the flag has no other choice
		limit := s.scaled(gigabytes * 1e9)
		rows, limits = append(rows, harness.Series{Workload: text + " GB", Peer: limited, Limit: limit}), append(limits, fmt.Sprint(limit))
	}
	s.Logf("%s: sweeping", limited)
	flags := []string{"--soft", "--limits", strings.Join(limits, ","), "--repeats", strconv.Itoa(s.repeats), "--confirm", "0", "--stop-after", "10"}
	result, err := docker.Run(ctx, testenv.Spec{
		Command: append([]string{"/headroom"}, tuneArgs(flags, []string{"/sweep", "-n", strconv.Itoa(s.n)})...),
		Mounts:  map[string]string{"/headroom": headroom, "/sweep": binary},
		Limit:   s.scaled(20*bytesize.GiB) + 64*bytesize.MiB,
		Timeout: 2 * time.Hour,
	})
	var doc document
	if err != nil || json.Unmarshal([]byte(result.Stdout), &doc) != nil || doc.Problem != nil && !doc.nothingFits() {
		return errors.Join(fmt.Errorf("headroom tune failed: %s", result.Stderr), err)
	}
	for _, row := range rows {
		row.Ours, row.Trials = limited == peer.Headroom, runsTold(doc, row.Limit)
		row.Columns = append(slices.Clip(harness.Costs), harness.Plain(gcShare))
		s.Series = append(s.Series, row)
	}
	return nil
}

// runsTold returns the runs that were told of that limit.
func runsTold(doc document, limit int64) (trials []harness.Trial) {
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
	for _, r := range doc.Runs {
		told, _ := bytesize.Parse(r.Env["GOMEMLIMIT"] + r.Env["HEADROOM_LIMIT"]) // 0 for the baseline.
		switch {
		case told != limit || r.Phase == "warm_up":
		case r.Outcome != "ok" || r.Collections == nil:
			trials = append(trials, harness.Trial{Outcome: harness.Failed, Detail: fmt.Sprint(r.Outcome)})
		default:
			trials = append(trials, harness.Trial{Outcome: harness.Finished, Report: meter.Report{
				Done: true, Wall: seconds(r.Seconds), CPU: seconds(r.CPUSeconds), Peak: *r.PeakBytes, Collections: int64(*r.Collections),
				Figures: meter.Figures{gcShare: 100 * *r.GCShare},
			}})
		}
	}
	return trials
}
