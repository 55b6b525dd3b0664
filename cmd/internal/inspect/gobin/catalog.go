package gobin

import (
	"cmp"
	"reflect"
	"slices"
	"sort"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A catalog lists the descriptors of the structs that have pointers, and of the maps.
type catalog struct {
	structs []sized // the smallest first
	maps    []*Type
}

type sized struct{ size, addr uint64 }

// list finds descriptors by their shape, since the linker's own list has only unnamed types and changes with the version.
func (b *Binary) list() *catalog {
	if b.catalog != nil {
		return b.catalog
	}
	c := new(catalog)
	const step = 256 << 10
	chunk := make(memory.Bytes, step+structSize)
	for at := b.Types.Start &^ 7; at < b.Types.End; at += step {
		n := b.Constants.Read(at, chunk[:min(b.Types.End-at, uint64(len(chunk)))])
		if n == 0 {
			break
		}
		for i := 0; i < step && i+structSize <= n; i += 8 {
			raw, addr := chunk[i:n], at+uint64(i)
			if raw[typeAlign] != 8 {
				continue
			}
			switch reflect.Kind(raw[typeKind] & kindBits) {
			case reflect.Struct: // its fields follow it
				if gap := raw.Word(7) - addr; (gap == structSize || gap == structSize+16) && raw.Word(1) != 0 {
					c.structs = append(c.structs, sized{raw.Word(0), addr})
				}
			case reflect.Map:
				if t := b.TypeAt(addr); t.Group() != nil {
					c.maps = append(c.maps, t)
				}
			}
		}
	}
	slices.SortStableFunc(c.structs, func(x, y sized) int { return cmp.Compare(x.size, y.size) })
	b.catalog = c
	return c
}

// Structs returns the struct types with pointers whose size is above low and at most high.
func (b *Binary) Structs(low, high uint64) (types []*Type) {
	all := b.list().structs
	for i := sort.Search(len(all), func(i int) bool { return all[i].size > low }); i < len(all) && all[i].size <= high; i++ {
		if t := b.TypeAt(all[i].addr); t != nil {
			types = append(types, t)
		}
	}
	return types
}

// Maps returns the map types.
func (b *Binary) Maps() []*Type { return b.list().maps }
