package evidence

import (
	"cmp"
	"math"
	"reflect"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// orderNatural compares names as a person would: heap2 precedes heap10, and "before" precedes "after".
func orderNatural(a, b string) int {
	return cmp.Or(orderWords(orderKey(a), orderKey(b)), cmp.Compare(a, b))
}

var orderRotated = regexp.MustCompile(`(?:log|messages)(\.\d{1,3})?(?:\.gz)?$`)

// orderKey counts rotated logs down: app.log.2, then app.log.1 or app.log.20260304, then app.log.
func orderKey(name string) string {
	name = strings.ReplaceAll(strings.ToLower(name), "before", "\x00")
	m := orderRotated.FindStringSubmatch(name[max(len(name)-len("messages.999.gz"), 0):])
	if m == nil {
		return name
	}
	age, _ := strconv.Atoi(strings.TrimPrefix(m[1], "."))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), m[1]) + "." + strconv.FormatInt(math.MaxInt64-int64(age), 10)
}

func orderWords(a, b string) int {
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

// orderSeries sorts each run of arguments that are of one series, since a shell puts heap10 before heap2.
// Other arguments stay as the user gave them.
func orderSeries(args []string) []string {
	args = slices.Clone(args)
	for start := 0; start < len(args); {
		end, series := start+1, orderSeriesName(args[start])
		for end < len(args) && orderSeriesName(args[end]) == series {
			end++
		}
		slices.SortFunc(args[start:end], orderNatural)
		start = end
	}
	return slices.Compact(args)
}

func orderSeriesName(name string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' || r == '-' {
			return -1
		}
		return r
	}, orderKey(strings.ReplaceAll(name, "before", "after")))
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

func (f *Facts) lengths() []int {
	var lengths []int
	for _, list := range f.lists() {
		lengths = append(lengths, list.Len())
	}
	return lengths
}

func (f *Facts) grewFrom(lengths []int) bool { return !slices.Equal(f.lengths(), lengths) }

// orderFrom sorts by their source the facts that were added since the lengths were taken.
func (f *Facts) orderFrom(lengths []int) {
	for i, list := range f.lists() {
		added := list.Slice(min(lengths[i], list.Len()), list.Len())
		sort.SliceStable(added.Interface(), func(a, b int) bool {
			return orderNatural(orderSource(added.Index(a)), orderSource(added.Index(b))) < 0
		})
	}
}

func orderSource(fact reflect.Value) string {
	switch fact := fact.Interface().(type) {
	case Source:
		return fact.Name
	case Origin:
		return fact.Source
	}
	if fact.Kind() == reflect.Struct {
		if at := fact.FieldByName("At"); at.IsValid() {
			return orderSource(at)
		}
	}
	return ""
}
