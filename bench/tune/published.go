package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv"
)

const publishedN = 5000

// A publishedRow is from the sweep of Patharlagadda (2024), on an 8 GB machine. A limit of 0 is none.
type publishedRow struct {
	gigabytes        float64
	collections, cpu string
}

var publishedRows = []publishedRow{
	{0, "31", "1 to 2"}, {7, "267 to 349", "5 to 9"}, {6.5, "247 to 293", "5 to 9"}, {6, "324 to 413", "5 to 9"}, {5.5, "451 to 462", "5 to 9"},
}

// rowsFor returns the published rows with the limits in a list.
func rowsFor(list string) (rows []publishedRow, err error) {
	for _, text := range command.List(list) {
		i := slices.IndexFunc(publishedRows, func(row publishedRow) bool { return fmt.Sprint(row.gigabytes) == text })
		if i < 1 {
			return nil, fmt.Errorf("no published limit is %q; choose from 7, 6.5, 6 and 5.5", text)
		}
		rows = append(rows, publishedRows[i])
	}
	return rows, nil
}

// A sweptRow is one program's runs under one published limit.
type sweptRow struct {
	publishedRow
	trial.Series
}

// gcShare is the figure for the collector's part of the CPU.
const gcShare = "% of CPU in them"

// limitSweep prints what was measured even if an error cut it short.
func (s stage) limitSweep(ctx context.Context) error {
	rows, err := s.sweepRows(ctx, peer.Default, peer.Fixed, s.rows)
	if err == nil {
		var governed []sweptRow
		governed, err = s.sweepRows(ctx, peer.Headroom, peer.Headroom, s.autoRows, "auto")
		rows = append(rows, governed...)
	}
	if !s.json {
		return errors.Join(err, writeSweep(rows))
	}
	res := output.Results{Host: output.ThisHost()}
	for _, row := range rows {
		res.Series = append(res.Series, row.Series)
	}
	return errors.Join(err, output.JSON(os.Stdout, res))
}

func writeSweep(rows []sweptRow) error {
	w := output.NewTables(os.Stdout, output.ThisHost())
	w.Header("Peer", "Published limit", "Here", "Finished", "Seconds", "CPU s", "Peak, MiB", "Collections", gcShare,
		"Published collections", "Published CPU minutes")
	for _, row := range rows {
		here := "none"
		if row.Limit > 0 {
			here = bytesize.Format(row.Limit)
		}
		if row.Peer == peer.Headroom { // Nothing was published for the governor.
			row.collections, row.cpu = "-", "-"
		}
		w.Row(slices.Concat([]string{string(row.Peer), row.Workload, here, output.Count(row.Series, trial.Finished)},
			output.Costs(row.Series)[:4], []string{output.Figure(row.Figure(gcShare), 0), row.collections, row.cpu})...)
	}
	return w.Flush()
}

// scaled returns a published size at this N, in whole MiB.
func (s stage) scaled(bytes float64) int64 {
	scale := float64(s.n) / publishedN
	return int64(bytes*scale*scale/bytesize.MiB) * bytesize.MiB
}

// sweepRows runs tune in a container that is large enough for Go's defaults. As published, nothing enforces the limits.
func (s stage) sweepRows(ctx context.Context, unlimited, limited peer.Peer, rows []publishedRow, tags ...string) ([]sweptRow, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	binary, err := testenv.BuildTagged(module+"/bench/sweep", "", tags...)
	if err != nil {
		return nil, err
	}
	var limits []string
	for _, row := range rows {
		limits = append(limits, strconv.FormatInt(s.scaled(row.gigabytes*1e9), 10))
	}
	fmt.Fprintf(os.Stderr, "%s: sweeping\n", limited)
	flags := []string{"--soft", "--limits", strings.Join(limits, ","), "--repeats", strconv.Itoa(s.repeats), "--confirm", "0", "--stop-after", "10"}
	result, err := s.docker.Run(ctx, testenv.Spec{
		Command: append([]string{"/headroom"}, tuneArgs(flags, []string{"/sweep", "-n", strconv.Itoa(s.n)})...),
		Mounts:  map[string]string{"/headroom": s.headroom, "/sweep": binary},
		Limit:   s.scaled(20*bytesize.GiB) + 64*bytesize.MiB,
		Timeout: 2 * time.Hour,
	})
	if err != nil {
		return nil, err
	}
	doc, err := decode(result.Stdout, result.Stderr)
	if err != nil {
		return nil, err
	}
	swept := []sweptRow{{publishedRows[0], trial.Series{Workload: "no limit", Peer: unlimited, Trials: runsTold(doc, 0)}}}
	for _, row := range rows {
		name, limit := fmt.Sprintf("%g GB", row.gigabytes), s.scaled(row.gigabytes*1e9)
		swept = append(swept, sweptRow{row, trial.Series{Workload: name, Peer: limited, Limit: limit, Trials: runsTold(doc, limit)}})
	}
	return swept, nil
}

// runsTold returns the runs that were told of that limit.
func runsTold(doc document, limit int64) (trials []trial.Trial) {
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
	for _, r := range doc.Runs {
		told, _ := bytesize.Parse(r.Env["GOMEMLIMIT"] + r.Env["HEADROOM_LIMIT"]) // 0 for the baseline.
		switch {
		case told != limit || r.Phase == "warm_up":
		case r.Outcome != "ok" || r.Collections == nil:
			trials = append(trials, trial.Trial{Outcome: trial.Failed, Detail: fmt.Sprint(r.Outcome)})
		default:
			trials = append(trials, trial.Trial{Outcome: trial.Finished, Report: meter.Report{
				Wall: seconds(r.Seconds), CPU: seconds(r.CPUSeconds), Peak: *r.PeakBytes, Collections: int64(*r.Collections),
				Figures: meter.Figures{gcShare: 100 * *r.GCShare},
			}})
		}
	}
	return trials
}
