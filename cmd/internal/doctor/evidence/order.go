package evidence

import (
	"cmp"
	"math"
	"reflect"
	"sort"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

// CompareNames compares names as a person would: heap2 precedes heap10, and "before" precedes "after".
func CompareNames(a, b string) int {
	return cmp.Or(compareWords(sortKey(a), sortKey(b)), cmp.Compare(a, b))
}

var rotatedLog = lazyregexp.New(`(?:log|messages)(\.\d{1,3})?(?:\.gz)?$`)

// sortKey counts rotated logs down: app.log.2, then app.log.1 or app.log.20260304, then app.log.
func sortKey(name string) string {
	name = strings.ReplaceAll(strings.ToLower(name), "before", "\x00")
	m := rotatedLog().FindStringSubmatch(name[max(len(name)-len("messages.999.gz"), 0):])
	if m == nil {
		return name
	}
	age, _ := strconv.Atoi(strings.TrimPrefix(m[1], "."))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), m[1]) + "." + strconv.FormatInt(math.MaxInt64-int64(age), 10)
}

func compareWords(a, b string) int {
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, "0123456789"), strings.TrimLeft(b, "0123456789")
		var order int
		if len(restA) < len(a) && len(restB) < len(b) {
			x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order, a, b = cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y)), restA, restB
		} else {
			order, a, b = cmp.Compare(a[0], b[0]), a[1:], b[1:]
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

// SeriesName returns what the names in one series of files have in common.
func SeriesName(name string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' || r == '-' {
			return -1
		}
		return r
	}, sortKey(strings.ReplaceAll(name, "before", "after")))
}

// lists returns every list of facts. It reflects, so that a new kind of fact needs no change here.
func (f *Facts) lists() []reflect.Value {
	var lists []reflect.Value
	for _, field := range reflect.ValueOf(f).Elem().Fields() {
		if field.Kind() == reflect.Slice && field.CanSet() {
			lists = append(lists, field)
		}
	}
	return lists
}

// Mark returns the lengths of the lists, from which to tell what is added later.
func (f *Facts) Mark() []int {
	var lengths []int
	for _, list := range f.lists() {
		lengths = append(lengths, list.Len())
	}
	return lengths
}

// SortFrom sorts by their source the facts that were added since Mark returned lengths.
func (f *Facts) SortFrom(lengths []int) {
	for i, list := range f.lists() {
		added := list.Slice(min(lengths[i], list.Len()), list.Len())
		sort.SliceStable(added.Interface(), func(a, b int) bool {
			return CompareNames(sourceOf(added.Index(a)), sourceOf(added.Index(b))) < 0
		})
	}
}

func sourceOf(fact reflect.Value) string {
	switch fact := fact.Interface().(type) {
	case Source:
		return fact.Name
	case Origin:
		return fact.Source
	}
	if fact.Kind() == reflect.Struct {
		if at := fact.FieldByName("At"); at.IsValid() {
			return sourceOf(at)
		}
	}
	return ""
}
