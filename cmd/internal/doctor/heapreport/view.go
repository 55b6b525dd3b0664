package heapreport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

const (
	mostSuspects = 3
	suspectShare = 10       // percent of the heap, or of its growth, that earns a holder after the first its own finding
	leastGrowth  = 64 << 10 // bytes; an idle program's heap moves by less
)

// A view is what the terminal and the page both say. Its text is safe.
type view struct {
	Headline   string
	Doubts     []string // about the comparison
	Suspects   []suspect
	Tree       []branch
	Total      int64 // of the tree's amounts
	Grown      bool  // the amounts are gains
	Sites      []entry
	Goroutines []entry
	About      []string
	Notes      []string
}

// A suspect is a holder that is told in full.
type suspect struct {
	Summary          string
	Path, Type, Size string
	What, Fix        string
	SharedBy         []string
	Location         *inspect.Frame
	Code             string
	Allocated        []string
}

// An entry is a line of a list: a figure, and what it is of.
type entry struct{ Figure, Text, Detail string }

// view lists at most that many holders, and a third as many sites and groups of goroutines.
func (h Heap) view(most int) view {
	holders, total := h.rank()
	v := view{Grown: h.Growth != nil, Total: total, About: h.about()}
	for _, holder := range holders {
		large := len(v.Suspects) == 0 || percent(holder.amount, total) >= suspectShare
		if large && !holder.Rest && len(v.Suspects) < mostSuspects && (!v.Grown || holder.amount >= leastGrowth) {
			v.Suspects = append(v.Suspects, h.suspect(holder, total))
		}
	}
	switch {
	case len(v.Suspects) > 0:
		v.Headline = v.Suspects[0].Summary
	case v.Grown:
		v.Headline = "No holder grew by " + bytesize.Format(leastGrowth) + " or more"
	default:
		v.Headline = "No holder stands out in a live heap of " + bytesize.Format(h.LiveBytes)
	}
	v.Tree = treeOf(holders, total, most)
	sites, goroutines := h.Sites, h.Goroutines
	if v.Grown {
		v.Doubts, sites, goroutines = h.Growth.Notes, h.Growth.Sites, h.Growth.Goroutines
	}
	v.Sites, v.Goroutines = v.sites(sites, most/3), v.goroutines(goroutines, most/3)
	for _, note := range h.Notes {
		v.Notes = append(v.Notes, tty.Safe(note))
	}
	return v
}

func (h Heap) suspect(holder ranked, total int64) suspect {
	s := suspect{
		Path: short(holder.Path), Type: short(holder.Type), What: tty.Safe(holder.What), Fix: tty.Safe(holder.Cure),
		Size: bytesize.Format(holder.Bytes) + " in " + count(holder.Objects, "objects"), Location: holder.Location,
	}
	if holder.Count > 0 {
		s.Size = count(holder.Count, holder.Unit) + ", with " + s.Size
	}
	s.Summary = fmt.Sprintf("%s, %s of the live heap, is held by %s", bytesize.Format(holder.Bytes), share(holder.Bytes, total), s.Path)
	if h.Growth != nil {
		s.Summary = fmt.Sprintf("%s, %s of the growth, is held by %s", signedSize(holder.amount), share(holder.amount, total), s.Path)
		if before := holder.Bytes - holder.amount; before > 0 {
			s.Size += ", up from " + bytesize.Format(before)
		} else {
			s.Size += "; the earlier report does not list it"
		}
	}
	for _, path := range holder.SharedBy[:min(len(holder.SharedBy), 4)] {
		s.SharedBy = append(s.SharedBy, short(path))
	}
	if s.Location != nil && h.Code != nil {
		s.Code = tty.Safe(h.Code(*s.Location))
	}
	for i, site := range holder.AllocatedAt {
		if i == 0 || i < 3 && percent(site.Bytes, holder.Bytes) >= 5 {
			s.Allocated = append(s.Allocated, where(site.Frame)+" ("+share(site.Bytes, holder.Bytes)+")")
		}
	}
	return s
}

func (v view) sites(sites []inspect.Site, most int) (list []entry) {
	for _, site := range sites[:min(len(sites), most)] {
		if site.Bytes > 0 && site.Bytes >= sites[0].Bytes/100 {
			list = append(list, entry{Figure: v.Amount(site.Bytes), Text: where(site.Frame)})
		}
	}
	return list
}

// goroutines takes together the groups that differ only in the calls that are not shown.
func (v view) goroutines(groups []inspect.Goroutines, most int) (list []entry) {
	type shown struct {
		entry
		count int64
	}
	merged := newTally[entry, shown]()
	for _, g := range groups {
		e := entry{Text: tty.Safe(g.State)}
		if g.Location != nil {
			e.Text += " at " + where(*g.Location)
		}
		if g.CreatedBy != nil {
			e.Detail = "started at " + where(*g.CreatedBy)
		}
		merged.at(e, shown{entry: e}).count += int64(g.Count)
	}
	sorted := merged.sorted(func(s shown) int64 { return s.count })
	for _, s := range sorted[:min(len(sorted), most)] {
		if s.Figure = english.Sprint(s.count); v.Grown {
			s.Figure = "+" + s.Figure
		}
		if s.count > 0 && s.count >= sorted[0].count/100 {
			list = append(list, s.entry)
		}
	}
	return list
}

// Amount prints a size, with its sign if it is a gain.
func (v view) Amount(size int64) string {
	if v.Grown {
		return signedSize(size)
	}
	return bytesize.Format(size)
}

// about describes the process, a sentence to a line.
func (h Heap) about() []string {
	heap := "The live heap is " + bytesize.Format(h.LiveBytes) + " in " + count(h.Objects, "objects")
	if h.Growth != nil {
		heap += ", and was " + bytesize.Format(h.LiveBytes-h.Growth.LiveBytes)
	}
	lines := []string{heap + "."}
	var goroutines, stacks int64
	for _, g := range h.Goroutines {
		goroutines, stacks = goroutines+int64(g.Count), stacks+g.StackBytes
	}
	if h.Figures != nil && h.Figures.Mapped > 0 {
		lines = append(lines, "Go has "+bytesize.Format(h.Figures.Mapped)+" in all, with garbage and free pages.")
	}
	if goroutines > 0 {
		lines = append(lines, "Stacks take "+bytesize.Format(stacks)+", for "+count(goroutines, "goroutines")+".")
	}
	paused := "not paused"
	if h.PausedSeconds > 0 {
		paused = "paused for " + max(time.Duration(h.PausedSeconds*float64(time.Second)).Round(time.Millisecond), time.Millisecond).String()
	}
	facts := []string{short(cmp.Or(h.Program.Package, h.Program.Module)), tty.Safe(h.GoVersion), paused}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	return append(lines, fmt.Sprintf("PID %d: %s.", h.PID, strings.Join(facts, ", ")))
}
