package holder

import (
	"reflect"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
)

// A map begins with its length, and has the pointer to its storage at the same offset in both designs. Up to Go 1.23 the
// storage is an array of buckets. From 1.24 it is one group, or a directory of tables that each have an array of groups.
const (
	mapSize, mapStorage             = 48, 16
	oldFlags, oldLog, oldSeed       = 8, 9, 12
	oldGrowing                      = 24 // the buckets that it is moving out of
	swissSeed, swissTables          = 8, 24
	swissDepth                      = 32
	tableGroups, tableMask, perSlot = 16, 24, 8
)

func (a *analysis) hasSwissMaps() bool { return a.RuntimeFunc("evacuate") == nil && a.Minor >= 24 }

// mapPart follows a pointer from one part of a map to another. It returns nil for any other pointer.
func (a *analysis) mapPart(from *view, slot goruntime.Slot) *view {
	to := &view{place: from.place, role: roleGroups, addr: slot.Value, typ: from.typ}
	switch offset := slot.At - from.addr; {
	case from.role == roleMap && a.hasSwissMaps():
		if a.mem.Word(from.addr+swissTables) != 0 {
			to.role = roleDirectory
		}
	case from.role == roleMap:
		if offset != mapStorage && offset != oldGrowing { // its lists of overflow buckets
			to.role = roleDirectory
		}
	case from.role == roleDirectory:
		to.role = roleTable
	case from.role == roleTable:
	case from.role == roleGroups && from.typ.Group() != nil && from.typ.Group().Size > 0 && fieldAt(from.typ.Group(), offset%from.typ.Group().Size).Name == "overflow":
	default:
		return nil
	}
	return to
}

// locateInGroup finds which key or element of a group a pointer is in.
func (a *analysis) locateInGroup(from *view, slot goruntime.Slot) word {
	t, offset := from.typ.Group(), slot.At-from.addr
	for range 4 {
		if t == nil || t.Size == 0 {
			break
		}
		if offset %= t.Size; t.Is(reflect.Array) {
			t = t.Elem()
			continue
		}
		f := fieldAt(t, offset)
		t, offset = f.Type, offset-f.Offset
		if key := strings.HasPrefix(f.Name, "key"); key || strings.HasPrefix(f.Name, "elem") {
			if strings.HasSuffix(f.Name, "s") && t.Elem() != nil && t.Elem().Size > 0 { // an array of eight
				t, offset = t.Elem(), offset%t.Elem().Size
			}
			return a.descend(a.child(from.place, link{kind: linkElement, name: map[bool]string{true: "key"}[key]}), t, offset, slot.At)
		}
	}
	return word{place: a.child(from.place, link{kind: linkElement})}
}

// isMap reports whether the words at addr have the shape of a map. One that is empty says too little, if it must be sure.
func (a *analysis) isMap(addr uint64, sure bool) bool {
	length, storage := a.mem.Word(addr), a.mem.Word(addr+mapStorage)
	if length > 1<<40 || sure && (length == 0 || a.g.Find(storage).Node == 0) {
		return false
	}
	if !a.hasSwissMaps() {
		log := a.mem.Uint(addr+oldLog, 1)
		return a.mem.Uint(addr+oldFlags, 1) < 16 && log < 40 && length <= 2*perSlot<<log && (!sure || a.mem.Uint(addr+oldSeed, 4) > 1<<16)
	}
	tables := a.mem.Word(addr + swissTables)
	return (tables == 0 && length <= perSlot || tables == 1<<a.mem.Uint(addr+swissDepth, 1)) && (!sure || a.mem.Word(addr+swissSeed) >= 1<<48)
}

// groupsOf returns an array of a map's groups or buckets, and their number.
func (a *analysis) groupsOf(addr uint64) (array, count uint64) {
	array = a.mem.Word(addr + mapStorage)
	switch {
	case !a.hasSwissMaps():
		return array, 1 << a.mem.Uint(addr+oldLog, 1)
	case a.mem.Word(addr+swissTables) == 0:
		return array, 1
	}
	table := a.mem.Word(array)
	return a.mem.Word(table + tableGroups), a.mem.Word(table+tableMask) + 1
}

// fitMap returns the evidence that the map at addr has a type, or less than 0 if it has not.
func (a *analysis) fitMap(t *gobin.Type, addr uint64, depth int) int {
	if !a.isMap(addr, false) {
		return misfit
	}
	array, count := a.groupsOf(addr)
	o, group := a.g.Find(array), t.Group()
	if o.Node == 0 || group == nil || group.Size == 0 {
		return 0
	}
	if noted := a.TypeOf(a.mem, o.Span, o.Addr); noted == group {
		return 4 * strong
	} else if noted != nil {
		return misfit
	}
	// Buckets come with a sixteenth more for overflow, and then the allocator rounds up.
	if room := a.room(o, array) / group.Size; o.Span.Pointers != (group.PtrBytes != 0) || room < count || room > count+count/3 ||
		count == 1 && roundUp(group.Size) != o.Span.Size {
		return misfit
	}
	score := strong
	if count > 1<<10 && a.room(o, array)-(count+count/16)*group.Size < goruntime.PageSize {
		score += strong
	}
	for i := range min(count, 2) {
		score += a.fit(group, array+i*group.Size, depth)
	}
	return score
}

// guessMap returns the type of the map at addr, or that of any map.
func (a *analysis) guessMap(addr uint64, from *view) *gobin.Type {
	t := a.best(a.Maps(), from, func(t *gobin.Type) int { return a.fitMap(t, addr, fitDepth) }, func(x, y *gobin.Type) bool { return x.Group() == y.Group() })
	if t == nil {
		return gobin.Compose(reflect.Map, nil)
	}
	return t
}
