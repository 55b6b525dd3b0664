package formats

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/heapreport"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
)

func heapReportMatches(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("{")) && bytes.Contains(start, []byte(`"go_version"`)) && bytes.Contains(start, []byte(`"live_bytes"`))
}

// heapReportRead reads what headroom heap --json wrote.
func heapReportRead(facts *evidence.Facts, source string, r io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(r, heapreport.MaxEarlier+1))
	if err != nil {
		return err
	}
	if len(text) > heapreport.MaxEarlier {
		return fmt.Errorf("the report is over %d MiB", heapreport.MaxEarlier>>20)
	}
	report, err := heapreport.ParseEarlier(bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil {
		return err
	}
	taken := evidence.Snapshot{At: evidence.Origin{Source: source}}
	dump, counts := evidence.GoroutineDump{Snapshot: taken}, map[string]int64{}
	for _, g := range report.Goroutines {
		group := evidence.GoroutineGroup{At: taken.At, Count: min(g.Count, 1<<30-dump.Total), State: g.State}
		if g.Location != nil {
			group.Stack = evidence.Stack{evidence.Frame(*g.Location)}
			counts[g.Location.Function[strings.LastIndexByte(g.Location.Function, '/')+1:]] += int64(group.Count)
		}
		if g.CreatedBy != nil {
			group.CreatedBy = evidence.Frame(*g.CreatedBy)
		}
		if group.Count > 0 {
			dump.Groups, dump.Total = append(dump.Groups, group), dump.Total+group.Count
		}
	}
	// Earlier releases do not count a holder's goroutines, but its path names their function.
	for i, h := range report.Holders {
		for word := range strings.FieldsSeq(h.Path) {
			if n := counts[word[strings.LastIndexByte(word, '/')+1:]]; n > 0 && h.Count == 0 && h.Root == holder.RootGoroutine {
				report.Holders[i].Count, report.Holders[i].Unit = n, "goroutines"
			}
		}
	}
	facts.Walks = append(facts.Walks, evidence.HeapWalk{Snapshot: taken, Live: report.LiveBytes, Holders: report.Holders})
	if dump.Total > 0 {
		facts.Goroutines = append(facts.Goroutines, dump)
	}
	return nil
}
