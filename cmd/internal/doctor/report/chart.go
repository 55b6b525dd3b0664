package report

import (
	"math"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/recording"
)

// The bounds on a timeline.
const (
	mostPoints = 3000
	mostEvents = 200
)

// A chart is a timeline, as the page's script takes it. Times are in seconds, and each column has a value for each.
type chart struct {
	Note        string       `json:"-"`
	Started     int64        `json:"started"` // in Unix milliseconds, or 0
	Times       []float64    `json:"times"`
	Labels      []string     `json:"labels"` // in place of times that are not known
	Focus       int          `json:"focus"`  // the point to read out at first
	Layers      []column     `json:"layers"` // in KiB, as are the lines
	Lines       []column     `json:"lines"`  // 0 is unknown
	Strips      []column     `json:"strips"`
	Pressure    []int64      `json:"pressure"`
	Collections []float64    `json:"collections"`
	Events      []chartEvent `json:"events"`
	End         *chartEvent  `json:"end"`
}

type column struct {
	Name   string  `json:"name"`
	Colour string  `json:"colour"`
	About  string  `json:"about"`
	Unit   string  `json:"unit"` // of a strip: "KiB/s", "%" or none
	Values []int64 `json:"values"`
}

type chartEvent struct {
	Time float64 `json:"time"`
	Kind string  `json:"kind"`
	Text string  `json:"text"`
}

// chartOf returns nil if the evidence has no series. limit is the verdict's.
func chartOf(facts *evidence.Facts, limit int64) *chart {
	s, ok := seriesOf(facts)
	if !ok {
		return nil
	}
	focus := len(s.Samples) - 1
	if s.recorded {
		focus = s.Focus()
	}
	kept := thinned(len(s.Samples), func(i int) time.Duration { return s.Samples[i].Time },
		func(i int) int64 { return Use(s.Samples[i]) })
	c := &chart{Note: tty.Safe(s.note), End: endOf(s, facts)}
	if c.Focus, ok = slices.BinarySearch(kept, focus); !ok {
		kept = slices.Insert(kept, c.Focus, focus)
	}
	if len(kept) < len(s.Samples) {
		c.Note += " Where samples crowd together, the highest is drawn."
	}
	if !s.Started.IsZero() {
		c.Started = s.Started.UnixMilli()
	}
	samples := each(kept, func(i int) recording.Sample { return s.Samples[i] })
	c.Times = each(samples, func(s recording.Sample) float64 { return seconds(s.Time) })
	if s.labels != nil {
		c.Labels = each(kept, func(i int) string { return tty.Safe(tty.Shorten(s.labels[i], 80)) })
	}
	given := slices.ContainsFunc(facts.Limits, func(l evidence.Limit) bool { return l.Kind == evidence.GivenLimit })
	if given || !slices.ContainsFunc(samples, func(s recording.Sample) bool { return s.Limit > 0 }) {
		for i := range samples {
			samples[i].Limit = limit
		}
	}
	c.addColumns(samples)
	c.Collections = each(thinned(len(s.Collections), func(i int) time.Duration { return s.Collections[i].Time }, func(int) int64 { return 0 }),
		func(i int) float64 { return seconds(s.Collections[i].Time) })
	if n := len(s.Collections); n > 0 && s.Collections[n-1].Number-s.Collections[0].Number >= int64(len(c.Collections)) {
		c.Note += " Not every collection is marked."
	}
	c.Events = each(s.Events[max(len(s.Events)-mostEvents, 0):], func(e recording.Event) chartEvent {
		return chartEvent{seconds(e.Time), tty.Safe(tty.Shorten(e.Kind, 20)), tty.Safe(tty.Shorten(e.Text, 300))}
	})
	return c
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// thinned returns the indexes of about mostPoints moments at most: the first, the last, and the highest of each
// stretch. Stretches shorten towards the end, so that any last part of the run has detail.
func thinned(count int, when func(int) time.Duration, height func(int) int64) (kept []int) {
	for i := 0; i < count; {
		best, next := i, i+1
		if i > 0 && count > mostPoints {
			end := when(count - 1)
			until := when(i) + max(min((end-when(0))/1000, (end-when(i))/120), time.Millisecond)
			for ; next < count-1 && when(next) < until; next++ {
				if height(next) >= height(best) {
					best = next
				}
			}
		}
		kept, i = append(kept, best), next
	}
	return kept
}

func (c *chart) addColumns(samples []recording.Sample) {
	add := func(list *[]column, col column, values []int64) {
		if col.Values = values; slices.Max(values) > 0 {
			*list = append(*list, col)
		}
	}
	kib := func(size func(recording.Sample) int64) []int64 {
		return each(samples, func(s recording.Sample) int64 { return (max(size(s), 0) + 512) >> 10 })
	}
	c.Layers, c.Lines, c.Strips = []column{}, []column{}, []column{}
	for i, layer := range Layers(recording.Sample{}) {
		add(&c.Layers, column{Name: layer.Name, Colour: layer.Colour, About: layer.About},
			kib(func(s recording.Sample) int64 { return Layers(s)[i].Bytes }))
	}
	add(&c.Layers, column{Name: "cache", Colour: "sand", About: "what the kernel can take back; not counted as in use"},
		kib(func(s recording.Sample) int64 { return s.Cache }))
	add(&c.Lines, column{Name: "limit", Colour: "bad"}, kib(func(s recording.Sample) int64 { return s.Limit }))
	add(&c.Lines, column{Name: "GOMEMLIMIT", Colour: "muted", About: "what the collector tries to keep Go's memory under"},
		kib(func(s recording.Sample) int64 { return s.MemoryLimit }))
	if slices.ContainsFunc(samples, func(s recording.Sample) bool { return s.Unsplit > 0 && s.Go == 0 }) {
		add(&c.Lines, column{Name: "live heap", Colour: "ink"}, kib(func(s recording.Sample) int64 { return s.Live }))
	}
	add(&c.Strips, column{Name: "goroutines", Colour: "teal"}, each(samples, func(s recording.Sample) int64 { return max(s.Goroutines, 0) }))
	add(&c.Strips, column{Name: "allocation", Colour: "blue", Unit: "KiB/s"}, overLastSecond(samples, func(from, to recording.Sample) float64 {
		return float64(to.Allocated-from.Allocated) / 1024 / max((to.Time-from.Time).Seconds(), 0.001)
	}))
	add(&c.Strips, column{Name: "CPU in collection", Colour: "violet", Unit: "%"}, collectorShares(samples))
	c.Pressure = each(samples, func(s recording.Sample) int64 { return s.Pressure })
}

// overLastSecond compares each sample with one about a second older, since counts move in steps.
func overLastSecond(samples []recording.Sample, rate func(from, to recording.Sample) float64) []int64 {
	rates, from := make([]int64, len(samples)), 0
	for i := 1; i < len(samples); i++ {
		for from+1 < i && samples[i].Time-samples[from+1].Time >= time.Second {
			from++
		}
		rates[i] = int64(math.Round(min(max(rate(samples[from], samples[i]), 0), 1<<50)))
	}
	return rates
}

func collectorShares(samples []recording.Sample) []int64 {
	return overLastSecond(samples, func(from, to recording.Sample) float64 { return 100 * CollectorShare(from, to) })
}

func endOf(s series, facts *evidence.Facts) *chartEvent {
	end := &chartEvent{Time: seconds(s.Lasted()), Kind: "kill"}
	switch {
	case s.recorded:
		if end.Text = Ending(&s.Timeline); !s.Died() {
			end.Kind = "end"
		}
	case len(facts.Kills) > 0 || slices.ContainsFunc(facts.Containers, func(c evidence.Container) bool { return c.OOMKilled && !c.Hearsay }):
		end.Text = "last seen; a kill is reported"
	default:
		return nil
	}
	return end
}
