package endpoint

import (
	"context"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

const usualStackDepth = 32

// Counts are the sizes of a program's profiles. What it does not tell is 0.
type Counts struct{ Goroutines, HeapRecords int64 }

var indexRow = regexp.MustCompile(`(\d{1,12})(?:</td>)?\s*<td><a href=.(goroutine|heap)\?`)

// Counts reads the index of net/http/pprof, which unlike a profile costs the program next to nothing.
func (p *Program) Counts(ctx context.Context) (c Counts) {
	_ = p.get(ctx, Page{Path: p.Profiles + "/"}, bytesize.MiB, func(body io.Reader) error { // without it, the counts stay 0
		index, err := io.ReadAll(body)
		for _, row := range indexRow.FindAllStringSubmatch(string(index), -1) {
			if n, _ := strconv.ParseInt(row[1], 10, 64); row[2] == "heap" {
				c.HeapRecords = n
			} else {
				c.Goroutines = n
			}
		}
		return err
	})
	return c
}

// TooCostly is the error of a page that was not asked for, since writing it might get the program killed.
type TooCostly struct{ Cost, Limit int64 }

func (t TooCostly) Error() string {
	text := "writing it may take " + bytesize.Format(t.Cost) + " of the program's memory"
	if t.Limit == 0 {
		return text + ", whose limit is not known; give --limit"
	}
	return text + ", which is too much under its limit of " + bytesize.Format(t.Limit)
}

// Check returns [TooCostly] unless the program has the memory to write a page. It also reports whether the page leaves
// so much garbage that a GC should follow it.
func (p *Program) Check(ctx context.Context, page Page) (collect bool, _ error) {
	kind, _ := strings.CutPrefix(page.Path, p.Profiles+"/")
	if kind != recording.HeapFile && kind != recording.GoroutineFile && kind != recording.TraceFile {
		return false, nil
	}
	heap, text := kind == recording.HeapFile, strings.Contains(page.Query, "debug=1")
	if heap && p.Memory == nil {
		return false, nil
	}
	counts := p.Counts(ctx)
	if heap && text && recording.HeapTextCost(counts.HeapRecords) <= recording.SmallCapture {
		return false, nil // it is polled, and measuring the program would cost more
	}
	var s recording.Sample
	if p.Memory != nil {
		s = p.Memory(ctx)
	}
	goroutines := max(counts.Goroutines, s.Goroutines)
	var cost int64
	switch {
	case heap && s.Limit == 0:
		return false, nil // it may be the only source of figures, and its cost does not grow with the heap
	case heap && text:
		cost = recording.HeapTextCost(counts.HeapRecords)
	case heap:
		cost = s.HeapProfileCost(counts.HeapRecords)
	case kind == recording.TraceFile:
		cost = recording.TraceCost(goroutines)
	case strings.Contains(page.Query, "debug=2"):
		cost = recording.GoroutineDumpCost(goroutines)
	default:
		cost = recording.GoroutineProfileCost(goroutines, recording.DefaultStackDepth)
	}
	// From outside, the depth of stacks is not known. The deepest must fit what is free, and usual ones the budget.
	large, usual := cost > s.CaptureBudget(), cost
	if kind == recording.GoroutineFile {
		usual = recording.GoroutineProfileCost(goroutines, usualStackDepth)
	}
	if !s.HasRoom(cost) || large && s.Limit == 0 || p.Unattended && usual > s.CaptureBudget() {
		return false, TooCostly{cost, s.Limit}
	}
	return large && !heap, nil
}
