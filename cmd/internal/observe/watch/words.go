package watch

import (
	"fmt"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// clock returns the time of the last sample, in UTC.
func clock(s *State) string { return s.Started.Add(s.last().Time).UTC().Format("15:04:05Z") }

func usage(s recording.Sample) string {
	use, bound := report.Use(s), ""
	if fromURLAlone(s) {
		bound = "at most "
	}
	if s.Limit <= 0 {
		return bound + bytesize.Format(use) + " in use"
	}
	return fmt.Sprintf("%s%s of %s in use (%.0f%%)", bound, bytesize.Format(use), bytesize.Format(s.Limit), 100*float64(use)/float64(s.Limit))
}

// fromURLAlone reports whether a sample has RSS and the runtime's figures, and nothing that tells mapped files from the rest.
func fromURLAlone(s recording.Sample) bool {
	return s.Go > 0 && s.Go == min(s.Mapped, s.Resident) && s.Go+s.Unsplit == s.Resident
}

// pressure returns "" where it is normal, which is also what a program without a governor has.
func pressure(s recording.Sample) string {
	return [...]string{"", "high pressure", "critical pressure"}[min(max(s.Pressure, 0), 2)]
}

// A figure is one of the sizes that people compare, with how it follows from the one before.
type figure struct {
	name, why string
	size      int64 // 0 if it is not known
}

// figures explains why heap, RSS and working set differ, each as a sum that adds up.
func figures(s recording.Sample) []figure {
	own := s.Go + s.Native + s.Unsplit
	heap := figure{"Heap", "not known: add the URL of its metrics or pprof", s.Heap}
	rss := figure{"RSS", "not known: add its PID, or serve httpmem.Debug", s.Resident}
	working := figure{"Working set", "not known: no cgroup with a limit is in sight", s.WorkingSet}
	if s.Heap > 0 {
		heap.why = "Go's objects, live or garbage"
		if live := min(s.Live, s.Heap); live > 0 {
			heap.why = sum(amount{live, "live"}, amount{s.Heap - live, "new or garbage"})
		}
	}
	files := amount{max(s.Resident-own, 0), "mapped files"}
	outside := amount{s.Native, "outside Go"}
	switch {
	case s.Resident <= 0:
	case s.Go <= 0:
		rss.why = sum(amount{own, "of its own"}, files)
	case fromURLAlone(s):
		rss.why = "heap" + terms(amount{s.Resident - s.Heap, "that a URL does not divide"}) + "; add its PID"
	case s.Heap <= 0:
		rss.why = sum(amount{s.Go, "in Go"}, outside, files)
	case s.Heap > s.Go:
		rss.why = "heap" + terms(amount{s.Go - s.Heap, "untouched or swapped"}, outside, files)
	default:
		rss.why = "heap" + terms(amount{s.Go - s.Heap, "runtime and stacks"}, outside, files)
	}
	list := []figure{heap, rss, working}
	if s.WorkingSet > 0 {
		cache := max(s.WorkingSet-s.Use(), 0)
		list[2].why = sum(amount{own, "this process"}, amount{s.Others, "other processes"}, amount{s.Tmpfs, "tmpfs"},
			amount{s.Kernel, "kernel"}, amount{cache, "active cache"}) + "; what kubectl top shows"
		list = append(list, figure{"In use", "working set less cache; this is what gets it killed", s.Use()})
	}
	return list
}

type amount struct {
	size int64
	name string
}

// terms writes each that is not 0 with its sign.
func terms(all ...amount) string {
	var text strings.Builder
	for _, t := range all {
		if t.size > 0 {
			text.WriteString(" + " + bytesize.Format(t.size) + " " + t.name)
		} else if t.size < 0 {
			text.WriteString(" - " + bytesize.Format(-t.size) + " " + t.name)
		}
	}
	return text.String()
}

func sum(all ...amount) string { return strings.TrimPrefix(terms(all...), " + ") }

// activity lists what the runtime and the governor did over the last seconds.
func activity(state State) (list []string) {
	now, then := state.last(), state.before(5*time.Second)
	add := func(known bool, format string, args ...any) {
		if known {
			list = append(list, fmt.Sprintf(format, args...))
		}
	}
	span := (now.Time - then.Time).Seconds()
	rated := span > 0 && then.Allocated > 0 && now.Allocated >= then.Allocated
	add(now.Goroutines > 0, "%d goroutines", now.Goroutines)
	add(rated, "allocating %s/s", bytesize.Format(int64(float64(now.Allocated-then.Allocated)/max(span, 1e-3))))
	add(rated, "%.1f collections/s", float64(now.Cycles-then.Cycles)/max(span, 1e-3))
	add(rated && now.CollectorCPU > then.CollectorCPU, "%.0f%% of CPU in collection", 100*report.CollectorShare(then, now))
	add(now.MemoryLimit > 0, "GOMEMLIMIT %s", bytesize.Format(now.MemoryLimit))
	add(now.GCPercent > 0, "GOGC %d", now.GCPercent)
	add(now.GCPercent < 0, "GOGC off")
	add(now.Promised > 0, "%s reserved", bytesize.Format(now.Promised))
	add(now.Waiting > 0, "%d waiting", now.Waiting)
	add(now.Refused > 0, "%d refused", now.Refused)
	add(now.Swap > 0, "%s in swap", bytesize.Format(now.Swap))
	add(now.Kills > 0, "OOM kills in its cgroup: %d", now.Kills)
	return list
}
