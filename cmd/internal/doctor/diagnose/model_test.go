package diagnose

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/formats"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

var updateVerdicts = flag.Bool("update", false, "rewrite testdata/verdicts.tsv")

// brief gives the kind and confidence of each finding.
func brief(facts *evidence.Facts) string {
	var all []string
	for _, f := range Diagnose(facts).Findings {
		all = append(all, fmt.Sprint(f.Kind, " ", f.Confidence))
	}
	return strings.Join(all, ", ")
}

// firstOf returns a Finding with no kind if there is none.
func firstOf(facts *evidence.Facts) Finding { return append(Diagnose(facts).Findings, Finding{})[0] }

// The indexes say what is right. This pins the rest of each verdict, so that a change to it is seen.
func TestKeptVerdicts(t *testing.T) {
	var got strings.Builder
	eachKeptCase(t, func(name string, facts *evidence.Facts) {
		fmt.Fprintf(&got, "%s\t%s\n", strings.TrimPrefix(filepath.ToSlash(name), "testdata/"), brief(facts))
	})
	const name = "testdata/verdicts.tsv"
	if *updateVerdicts {
		os.WriteFile(name, []byte(got.String()), 0o644)
	}
	want, _ := os.ReadFile(name)
	for line := range strings.Lines(got.String()) {
		if !strings.Contains(string(want), line) {
			t.Errorf("got %q; if that is right, run with -update", line)
		}
	}
}

// Each threshold, doubled or halved, fails TestKeptVerdicts or TestEdges.
func TestEveryThresholdIsPinned(t *testing.T) {
	var all []*evidence.Facts
	for _, c := range edgeCases() {
		all = append(all, formats.ReadText("paste", c.text))
	}
	eachKeptCase(t, func(_ string, facts *evidence.Facts) { all = append(all, facts) })
	verdicts := map[*evidence.Facts]string{}
	for _, facts := range all {
		verdicts[facts] = brief(facts)
	}
	usual := threshold
	defer func() { threshold = usual }()
	for field, value := range reflect.ValueOf(&threshold).Elem().Fields() {
		for _, factor := range []float64{2, 0.5} {
			if threshold = usual; value.CanFloat() {
				value.SetFloat(value.Float() * factor)
			} else {
				value.SetInt(int64(float64(value.Int()) * factor))
			}
			if !slices.ContainsFunc(all, func(facts *evidence.Facts) bool { return brief(facts) != verdicts[facts] }) {
				t.Errorf("no verdict changes with %s times %v", field.Name, factor)
			}
		}
	}
}

// visitAll calls visit with a pointer to every T in the facts.
func visitAll[T any](v reflect.Value, visit func(*T)) {
	if !v.CanSet() {
		return
	}
	if p, ok := v.Addr().Interface().(*T); ok {
		visit(p)
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			visitAll(field, visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			visitAll(v.Index(i), visit)
		}
	}
}

func sameFirst(t *testing.T, name, change string, got, want Finding) {
	t.Helper()
	if got.Kind != want.Kind || got.Confidence != want.Confidence || (got.Location == nil) != (want.Location == nil) ||
		got.Location != nil && got.Location.Line != want.Location.Line {
		t.Errorf("%s, %s: got %s %s at %v, want %s %s at %v", name, change, got.Kind, got.Confidence, got.Location, want.Kind, want.Confidence, want.Location)
	}
}

func TestNamesDecideNothing(t *testing.T) {
	words := strings.Fields("loadIndex runImport worker Pool lruCache Subscribe consume janitor setup newTable flush handle ServeHTTP")
	random := rand.New(rand.NewPCG(1, 2))
	eachKeptCase(t, func(name string, facts *evidence.Facts) {
		want := firstOf(facts)
		for range 3 {
			renamed := map[string]string{"main": "main"}
			visitAll(reflect.ValueOf(facts).Elem(), func(f *evidence.Frame) {
				if calls.IsLibrary(*f) {
					return
				}
				// The package stays, and so do the marks that the compiler gives a closure.
				short := calls.Short(f.Function)
				parts := strings.Split(short, ".")
				for i, part := range parts[1:] {
					if _, done := renamed[part]; !done {
						renamed[part] = fmt.Sprint(words[random.IntN(len(words))], len(renamed))
					}
					if !strings.HasPrefix(part, "func") {
						parts[i+1], renamed[renamed[part]] = renamed[part], renamed[part] // stacks may share frames
					}
				}
				f.Function = strings.TrimSuffix(f.Function, short) + strings.Join(parts, ".")
			})
			sameFirst(t, name, "renamed", firstOf(facts), want)
		}
	})
}

func TestRemarksDecideNothing(t *testing.T) {
	remarks := []string{
		"I do not think that memory keeps growing.", "Its RSS keeps growing all day.", "The heap profile is flat all week.",
		"It happens while loading the catalog.", "It dies on one large upload from a customer.",
	}
	random := rand.New(rand.NewPCG(3, 4))
	eachKeptCase(t, func(name string, facts *evidence.Facts) {
		want := firstOf(facts)
		facts.Questions = slices.DeleteFunc(facts.Questions, func(q evidence.Question) bool { return !q.Virtual && q.Size == 0 })
		sameFirst(t, name, "without remarks", firstOf(facts), want)
		for _, i := range random.Perm(len(remarks)) {
			facts.Questions = append(facts.Questions, formats.ReadText("remark", remarks[i]).Questions...)
			sameFirst(t, name, remarks[i], firstOf(facts), want)
		}
	})
}

// scale multiplies every size and the limit.
func scale(facts *evidence.Facts, by float64) {
	all := reflect.ValueOf(facts).Elem()
	times := func(sizes ...*int64) {
		for _, size := range sizes {
			if float64(*size) < bytesize.Max/max(by, 2) { // or it stands for none
				*size = int64(float64(*size) * by)
			}
		}
	}
	counts := []string{"Cycles", "ForcedCycles", "LimiterCycle", "Goroutines", "Threads", "OpenFiles", "GCPercent", "GCShare", "CollectorShare",
		"ExitCode", "Restarts", "Kills", "LimitHits", "SomeStall", "FullStall", "Pressure", "Refused", "Observing", "Stuck", "Unenforced"}
	var figures func(v reflect.Value)
	figures = func(v reflect.Value) {
		if v.Kind() == reflect.Slice {
			for i := range v.Len() {
				figures(v.Index(i))
			}
		} else if v.Kind() == reflect.Struct && v.CanSet() {
			for field, value := range v.Fields() {
				if field.Type != reflect.TypeFor[evidence.Figure]() {
					figures(value)
				} else if !slices.Contains(counts, field.Name) {
					times(&value.Addr().Interface().(*evidence.Figure).Value)
				}
			}
		}
	}
	figures(all)
	visitAll(all, func(l *evidence.Limit) { times(&l.Bytes) })
	visitAll(all, func(w *evidence.HeapWalk) { times(&w.Live) })
	visitAll(all, func(h *holder.Holder) { times(&h.Bytes) })
	visitAll(all, func(q *evidence.Question) { times(&q.Size) })
	visitAll(all, func(s *evidence.HeapSite) { times(&s.InUse, &s.Allocated) })
	visitAll(all, func(c *evidence.Cycle) { times(&c.Start, &c.End, &c.Live, &c.Goal, &c.Stacks) })
	visitAll(all, func(s *evidence.Setting) {
		if n, err := bytesize.Parse(s.Value); s.Name == "GOMEMLIMIT" && err == nil {
			s.Value = fmt.Sprint(int64(float64(n) * by))
		}
	})
	visitAll(all, func(s *recording.Sample) {
		times(&s.Limit, &s.Go, &s.Native, &s.Unsplit, &s.Others, &s.Tmpfs, &s.Kernel, &s.Cache, &s.Swap, &s.Resident, &s.WorkingSet,
			&s.Heap, &s.Live, &s.Goal, &s.Stacks, &s.Mapped, &s.Allocated, &s.Refaulted, &s.MemoryLimit, &s.KernelCache)
	})
}

// Sizes are judged against the runtime's fixed costs too, so only cases with a limit are scaled, and not below 128 MiB.
func TestScaleDecidesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, direction := range []float64{1, -1} {
		eachKeptCase(t, func(name string, facts *evidence.Facts) {
			want, limit := firstOf(facts), float64(situationOf(facts).limit.Bytes)
			for by := 1.0; limit > 0; {
				factor := math.Pow(1.25+1.75*random.Float64(), direction)
				if by *= factor; by > 32 || by < 1 && by*limit < 128*bytesize.MiB {
					break
				}
				scale(facts, factor)
				got := firstOf(facts)
				if by < 1 && want.Kind == AllocChurn && got.Kind == "" {
					break // it is a cost in CPU, which goes by bytes a second and not by the limit
				} else if got.Kind != want.Kind {
					t.Errorf("%s, times %.2f: got %s (%s), want %s", name, by, got.Kind, got.Summary, want.Kind)
					break
				}
			}
		})
	}
}
