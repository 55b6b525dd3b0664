package heapreport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	Doubts     []string // why the answer may mislead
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
	Heading          string // "" if the headline has its summary
	Summary          string
	Path, Type, Size string
	Way              string // the path, if the summary has only its end
	What, Fix        string
	SharedBy         []string
	Location         *inspect.Frame
	Code             string
	Allocated        []string

	name   string
	amount int64
}

// An entry is a line of a list: a figure, and what it is of.
type entry struct{ Figure, Text, Detail string }

// view lists at most that many holders, and a third as many sites and groups of goroutines.
func (h Heap) view(most int) view {
	holders, total := h.rank()
	v := view{Grown: h.Growth != nil, Total: total, About: h.about(), Doubts: h.elsewhere()}
	for _, holder := range holders {
		large := len(v.Suspects) == 0 || percent(holder.amount, total) >= suspectShare
		if large && !holder.Rest && len(v.Suspects) < mostSuspects && (!v.Grown || holder.amount >= leastGrowth) {
			v.Suspects = append(v.Suspects, h.suspect(holder, v))
		}
	}
	v.Tree = treeOf(holders, total, most)
	switch {
	case len(v.Suspects) > 0 && v.Tree[0].Amount > 2*v.Suspects[0].amount:
		name := v.Tree[0].Name
		if owner := strings.TrimPrefix(v.Tree[0].Type, "*"); slices.ContainsFunc(v.Suspects, func(s suspect) bool {
			return s.Way != "" && strings.HasPrefix(s.Way, name) && strings.HasPrefix(s.name, owner+".")
		}) {
			name = owner
		}
		v.Headline = v.summary(v.Tree[0].Amount, "held in parts of "+name)
		v.Suspects[0].Heading = "The largest holder: " + v.Suspects[0].Summary
	case len(v.Suspects) > 0:
		v.Headline, v.Suspects[0].Heading = v.Suspects[0].Summary, ""
	case v.Grown:
		v.Headline = "No holder grew by " + bytesize.Format(leastGrowth) + " or more"
	default:
		v.Headline = "No holder stands out in a live heap of " + bytesize.Format(h.LiveBytes)
	}
	sites, goroutines := h.Sites, h.Goroutines
	if v.Grown {
		v.Doubts, sites, goroutines = slices.Concat(h.Growth.Notes, v.Doubts), h.Growth.Sites, h.Growth.Goroutines
	}
	v.Sites, v.Goroutines = v.sites(sites, most/3), v.goroutines(goroutines, most/3)
	for _, note := range h.Notes {
		v.Notes = append(v.Notes, tty.Safe(note))
	}
	return v
}

func (v view) summary(amount int64, how string) string {
	whole := "live heap"
	if v.Grown {
		whole = "growth"
	}
	return fmt.Sprintf("%s, %s of the %s, is %s", v.Amount(amount), share(amount, v.Total), whole, how)
}

func (h Heap) suspect(holder ranked, v view) suspect {
	s := suspect{
		Path: short(holder.Path), Type: short(holder.Type), What: tty.Safe(holder.What), Fix: tty.Safe(holder.Cure),
		Size: bytesize.Format(holder.Bytes) + " in " + count(holder.Objects, "objects"), Location: holder.Location,
	}
	if holder.Count > 0 {
		s.Size = count(holder.Count, holder.Unit) + ", with " + s.Size
	}
	how := s.Path
	if holder.Name != "" {
		how, s.Way = short(holder.Name), s.Path
	}
	if s.name = how; !strings.HasPrefix(how, "shared by ") {
		how = "held by " + how
	}
	s.amount, s.Summary = holder.amount, v.summary(holder.amount, how)
	s.Heading = "Also: " + s.Summary
	if h.Growth != nil {
		if before := holder.Bytes - holder.amount; before > 0 {
			s.Size += ", up from " + bytesize.Format(before)
		} else {
			s.Size += "; the earlier report does not list it"
		}
	}
	for _, path := range holder.SharedBy[:min(len(holder.SharedBy), 4)] {
		if !strings.Contains(holder.Path, path) {
			s.SharedBy = append(s.SharedBy, short(path))
		}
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
			e.Detail = "started at " + cmp.Or(place(*g.CreatedBy), short(g.CreatedBy.Function))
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
