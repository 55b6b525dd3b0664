package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/rig"
	"github.com/headroom/headroom/internal/tune"
	"github.com/headroom/headroom/internal/tune/render"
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

func (s stage) limitSweep(ctx context.Context) error {
	s.tables.Header("Program", "Published limit", "Here", "Finished", "Peak, MiB", "Seconds", "CPU s", "Collections", "% of CPU in them",
		"Published collections", "Published CPU minutes")
	if err := s.sweepRows(ctx, "GOMEMLIMIT", s.rows); err != nil {
		return err
	}
	return s.sweepRows(ctx, "auto", s.autoRows, "auto")
}

// scaled returns a published size at this N, in whole MiB.
func (s stage) scaled(bytes float64) int64 {
	scale := float64(s.n) / publishedN
	return int64(bytes*scale*scale/bytesize.MiB) * bytesize.MiB
}

// sweepRows runs tune in a container that is large enough for Go's defaults. As published, nothing enforces the limits.
func (s stage) sweepRows(ctx context.Context, label string, rows []publishedRow, tags ...string) error {
	if len(rows) == 0 {
		return nil
	}
	binary, err := rig.BuildTagged(module+"/bench/sweep", "", tags...)
	if err != nil {
		return err
	}
	var limits []string
	for _, row := range rows {
		limits = append(limits, strconv.FormatInt(s.scaled(row.gigabytes*1e9), 10))
	}
	fmt.Fprintf(os.Stderr, "%s: sweeping\n", label)
	flags := []string{"--soft", "--limits", strings.Join(limits, ","), "--repeats", strconv.Itoa(s.repeats), "--confirm", "0", "--stop-after", "10"}
	result, err := s.docker.Run(ctx, rig.Spec{
		Command: append([]string{"/headroom"}, tuneArgs(flags, []string{"/sweep", "-n", strconv.Itoa(s.n)})...),
		Mounts:  map[string]string{"/headroom": s.headroom, "/sweep": binary},
		Limit:   s.scaled(20*bytesize.GiB) + 64*bytesize.MiB,
		Timeout: 2 * time.Hour,
	})
	if err != nil {
		return err
	}
	doc, err := decode(result.Stdout, result.Stderr)
	if err != nil {
		return err
	}
	for _, row := range append(publishedRows[:1:1], rows...) {
		limit, published, here := s.scaled(row.gigabytes*1e9), "none", "none"
		if limit > 0 {
			published, here = fmt.Sprintf("%g GB", row.gigabytes), bytesize.Format(limit)
		}
		if len(tags) > 0 { // Nothing was published for the governor.
			row.collections, row.cpu = "-", "-"
		}
		s.tables.Row(append(append([]string{label, published, here}, sweepCells(doc, limit)...), row.collections, row.cpu)...)
	}
	return nil
}

// sweepCells sums up the runs that were told of that limit, whether they finished or not.
func sweepCells(doc render.Document, limit int64) []string {
	var peaks, seconds, cpu, collections, shares []float64
	finished := 0
	for _, r := range doc.Runs {
		told, _ := bytesize.Parse(r.Env["GOMEMLIMIT"] + r.Env["HEADROOM_LIMIT"]) // 0 for the baseline.
		if told != limit || r.Phase == tune.WarmUp || r.Collections == nil {
			continue
		}
		if r.Outcome == tune.Finished {
			finished++
		}
		peaks, seconds, cpu = append(peaks, float64(*r.PeakBytes)/bytesize.MiB), append(seconds, r.Seconds), append(cpu, r.CPUSeconds)
		collections, shares = append(collections, float64(*r.Collections)), append(shares, 100**r.GCShare)
	}
	return []string{fmt.Sprintf("%d/%d", finished, len(peaks)), figure(peaks, 0), figure(seconds, 2), figure(cpu, 2), figure(collections, 0), figure(shares, 0)}
}
