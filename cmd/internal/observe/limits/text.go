package limits

import (
	"fmt"
	"io"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
)

var sourceNames = map[string]string{
	string(cgroup.Host):   "the host's RAM, shared with everything on it",
	string(cgroup.V1):     "cgroup v1",
	string(cgroup.V2):     "cgroup v2",
	string(cgroup.Lambda): "AWS Lambda",
	config.UserSource:     "yours",
}

// WriteText prints the report for a person.
func (r Report) WriteText(w io.Writer) error {
	table := tty.Table{Columns: []tty.Column{{Width: 12}, {Width: 10, Right: true}}}
	row := func(label, value, meaning string) { table.Row(label, value, " "+meaning) }
	part := func(label string, bytes int64, meaning string) {
		if bytes > 0 {
			row(label, bytesize.Format(bytes), meaning)
		}
	}
	row("Limit", bytesize.Format(r.Limit), sourceNames[r.Source])
	row("", "", "from "+r.File)
	if u := r.Use; u != nil {
		table.Row()
		row("In use", bytesize.Format(u.Total), fmt.Sprintf("%.0f%% of %s; the kernel cannot take it back",
			100*float64(u.Total)/float64(r.Found), bytesize.Format(r.Found)))
		part("  processes", u.Anonymous, "heaps and stacks")
		part("  tmpfs", u.Tmpfs, "files in memory, and shared memory")
		part("  kernel", u.Kernel, "socket buffers, page tables and the like")
		row("Reclaimable", bytesize.Format(u.Cache+u.Dirty+u.KernelCache), "does not count, though many graphs show it")
		part("  page cache", u.Cache, "dropped when room is needed")
		part("  dirty", u.Dirty, "dropped once it is written")
		part("  kernel", u.KernelCache, "mostly directory entries and inodes")
		part("Swapped out", u.Swap, "does not count")
	}
	text := tty.Page{Style: tty.Style{Width: 79}}
	occasion := "In a program started now"
	if p := r.Process; p != nil {
		occasion = "If it were started again with headroom"
		table.Row()
		row("Process", bytesize.Format(p.Anonymous), fmt.Sprintf("%s, PID %d", p.Name, p.PID))
		if g := p.Runtime; g != nil {
			part("  live heap", g.Live, "at the last collection")
			part("  next GC", g.Goal, "the heap's goal")
			limit, percent := "none", "off"
			if g.MemoryLimit != nil {
				limit = bytesize.Format(*g.MemoryLimit)
			}
			if g.GCPercent >= 0 {
				percent = fmt.Sprint(g.GCPercent)
			}
			row("  GOMEMLIMIT", limit, "in force now, whoever set it")
			row("  GOGC", percent, "in force now")
		}
	}
	fmt.Fprintf(&text, "%s\n%s, the governor would set\n", &table, occasion)
	table = tty.Table{Columns: table.Columns}
	row("  GOMEMLIMIT", bytesize.Format(r.Governor.MemoryLimit),
		"after a reserve of "+bytesize.Format(r.Governor.Reserve)+" and memory outside Go")
	if r.Governor.RaisesGOGC {
		row("  GOGC", "100", "raised while that saves CPU and memory is spare")
	} else {
		row("  GOGC", "-", "left alone")
	}
	text.WriteString(table.String())
	for _, note := range r.Notes {
		text.Gap()
		text.Paragraph(tty.Span{Text: note})
	}
	_, err := io.WriteString(w, text.String())
	return err
}
