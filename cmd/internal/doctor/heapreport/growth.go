package heapreport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// Growth has the changes since an earlier report. Each list has the largest gain first, and leaves out what is the same.
type Growth struct {
	LiveBytes  int64                `json:"live_bytes"`
	Objects    int64                `json:"objects"`
	Holders    []HolderChange       `json:"holders"` // they sum to LiveBytes
	Sites      []inspect.Site       `json:"sites"`
	Goroutines []inspect.Goroutines `json:"goroutines"`
	Notes      []string             `json:"notes"` // why the reports may not be comparable
}

// A HolderChange is what one holder gained, or lost.
type HolderChange struct {
	Path  string `json:"path"`
	Root  string `json:"root"`
	Bytes int64  `json:"bytes"`
}

// Compare returns what changed from an earlier report, which may be of another process or build.
func Compare(before, now *inspect.Report) *Growth {
	g := &Growth{
		LiveBytes: now.LiveBytes - before.LiveBytes, Objects: now.Objects - before.Objects,
		Holders: holderChanges(before.Holders, now.Holders), Sites: siteChanges(before.Sites, now.Sites),
		Goroutines: goroutineChanges(before.Goroutines, now.Goroutines), Notes: []string{},
	}
	if before.GoVersion != now.GoVersion {
		g.Notes = append(g.Notes, fmt.Sprintf("The earlier report is of another executable: %q, where this is %q.",
			tty.Shorten(before.GoVersion, 40), now.GoVersion))
	}
	var gone int64
	listed := pathsOf(now.Holders)
	for _, change := range g.Holders {
		if !listed[change.Path] {
			gone -= change.Bytes
		}
	}
	if gone > before.LiveBytes/2 {
		g.Notes = append(g.Notes, fmt.Sprintf("The holders of %s of the earlier heap are gone. If that report is of another "+
			"program or build, a holder that only has a new name is shown as growth.", share(gone, before.LiveBytes)))
	}
	return g
}

func pathsOf(holders []inspect.Holder) map[string]bool {
	paths := make(map[string]bool, len(holders))
	for _, h := range holders {
		paths[h.Path] = true
	}
	return paths
}

// holderChanges matches holders by path. As a heap grows, the place where its memory gathers moves along a path, so
// what a holder lost counts as the earlier size of the new holders above or below it, in proportion.
func holderChanges(before, now []inspect.Holder) []HolderChange {
	changes := newTally[string, HolderChange]()
	for _, h := range now {
		changes.at(h.Path, HolderChange{Path: h.Path, Root: h.Root}).Bytes += h.Bytes
	}
	for _, h := range before {
		path := h.Path
		if changes.items[path] == nil {
			path = tty.Safe(path)
		}
		changes.at(h.Path, HolderChange{Path: path, Root: tty.Safe(h.Root)}).Bytes -= h.Bytes
	}
	earlier := pathsOf(before)
	fresh := slices.DeleteFunc(slices.Clone(changes.order), func(c *HolderChange) bool { return c.Bytes <= 0 || earlier[c.Path] })
	for _, lost := range changes.order {
		if lost.Bytes >= 0 {
			continue
		}
		var heirs []*HolderChange
		var gained int64
		for _, c := range fresh {
			if c.Bytes > 0 && (leadsTo(lost.Path, c.Path) || leadsTo(c.Path, lost.Path)) {
				heirs, gained = append(heirs, c), gained+c.Bytes
			}
		}
		for _, heir := range heirs {
			moved := min(int64(float64(-lost.Bytes)*(float64(heir.Bytes)/float64(gained))), heir.Bytes, -lost.Bytes)
			gained -= heir.Bytes
			heir.Bytes, lost.Bytes = heir.Bytes-moved, lost.Bytes+moved
		}
	}
	return changes.sorted(func(c HolderChange) int64 { return c.Bytes })
}

// leadsTo reports whether one path is the start of another, in whole names.
func leadsTo(start, path string) bool {
	rest, ok := strings.CutPrefix(path, start)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && next != '_' && !unicode.IsLetter(next) && !unicode.IsDigit(next)
}

// siteChanges matches sites by their function, since lines move between builds. Each has the line that gained most.
func siteChanges(before, now []inspect.Site) []inspect.Site {
	lines := newTally[inspect.Frame, inspect.Site]()
	for _, s := range now {
		lines.at(s.Frame, inspect.Site{Frame: s.Frame}).Bytes += s.Bytes
	}
	for _, s := range before {
		lines.at(s.Frame, inspect.Site{Frame: *safeFrame(&s.Frame)}).Bytes -= s.Bytes
	}
	size := func(s inspect.Site) int64 { return s.Bytes }
	functions := newTally[string, inspect.Site]()
	for _, s := range lines.sorted(size) {
		functions.at(s.Function, inspect.Site{Frame: s.Frame}).Bytes += s.Bytes
	}
	return functions.sorted(size)
}

// goroutineChanges matches goroutines by state, function and creator.
func goroutineChanges(before, now []inspect.Goroutines) []inspect.Goroutines {
	groups := newTally[[3]string, inspect.Goroutines]()
	add := func(list []inspect.Goroutines, sign int) {
		for _, g := range list {
			group := groups.at([3]string{g.State, functionOf(g.Location), functionOf(g.CreatedBy)},
				inspect.Goroutines{State: tty.Safe(g.State), Location: safeFrame(g.Location), CreatedBy: safeFrame(g.CreatedBy)})
			group.Count += sign * g.Count
			group.StackBytes += int64(sign) * g.StackBytes
		}
	}
	add(now, 1)
	add(before, -1)
	return groups.sorted(func(g inspect.Goroutines) int64 { return int64(g.Count) })
}

func functionOf(at *inspect.Frame) string {
	if at == nil {
		return ""
	}
	return at.Function
}

// safeFrame is for a frame that may be from the earlier file, since jq -r would print its text as it is.
func safeFrame(at *inspect.Frame) *inspect.Frame {
	if at == nil {
		return nil
	}
	return &inspect.Frame{Function: tty.Safe(at.Function), File: tty.Safe(at.File), Line: at.Line}
}

// A tally has one item for each key, in the order in which they were met.
type tally[K comparable, V any] struct {
	items map[K]*V
	order []*V
}

func newTally[K comparable, V any]() *tally[K, V] { return &tally[K, V]{items: map[K]*V{}} }

// at returns the key's item, which starts as first.
func (t *tally[K, V]) at(key K, first V) *V {
	if t.items[key] == nil {
		t.items[key] = &first
		t.order = append(t.order, &first)
	}
	return t.items[key]
}

// sorted returns the items whose amount is not zero, the largest first.
func (t *tally[K, V]) sorted(amount func(V) int64) []V {
	items := []V{}
	for _, item := range t.order {
		if amount(*item) != 0 {
			items = append(items, *item)
		}
	}
	slices.SortStableFunc(items, func(a, b V) int { return cmp.Compare(amount(b), amount(a)) })
	return items
}
