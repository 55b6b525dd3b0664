// Package formats has one parser for each format of evidence. Each recognises its own by content, and knows no causes.
package formats

import (
	"io"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/internal/recording"
)

// Settings names the format of Go's environment variables and headroom's.
const Settings = "Go's settings"

// textFormats are all shown every line, in this order.
var textFormats = []textFormat{
	{"memory.stat and the cgroup files beside it", openCgroupFiles},
	{"docker stats or kubectl top", openContainerStats},
	{"df", openDF},
	{"docker events", openDockerEvents},
	{"docker inspect", openDockerInspect},
	{"gctrace", openGCTrace},
	{"a count of goroutines", openGoroutineCount},
	{"goroutine dump", openGoroutineDump},
	{"goroutine profile (debug=1)", openGoroutineText},
	{"the governor's lines in a log", openGovernorLog},
	{"heap profile (debug=1)", openHeapText},
	{"/proc/meminfo or free", openMeminfo},
	{"expvar and MemStats", openMemStats},
	{"the kernel's OOM report", openOOMReport},
	{"pmap -x", openPmap},
	{"kubectl describe pod", openPod},
	{"go tool pprof -top", openPprofTop},
	{"go tool pprof -traces or -list", openPprofTraces},
	{"/proc/PID/status", openProcStatus},
	{"top or ps", openProcTable},
	{"Prometheus text", openPrometheus},
	{"a description in words", openProse},
	{"headroom's snapshot in a log", openRecordingInLog},
	{"Go's out-of-memory errors", openFatal},
	{Settings, openSettings},
	{"/proc/PID/smaps or smaps_rollup", openSmaps},
	{"ulimit or /proc/PID/limits", openUlimit},
}

// binaryFormats are tried in this order, before a source is taken for text.
var binaryFormats = []binaryFormat{
	{"execution trace or flight recorder snapshot", execTraceHeader().Match, execTraceRead},
	{"heap, allocs or goroutine profile (protobuf)", protoMatches, protoRead},
	{"headroom heap --json", heapReportMatches, heapReportRead},
	{evidence.RecordingFormat, recording.Matches, recordingRead},
}

// A parser is shown every line of one source, most of which are not its own. It must dismiss those in some tens of
// nanoseconds, and hold a bounded amount of memory however many there are.
type parser interface {
	line(*unwrap.Line)
	// end adds what is still pending to the facts, and reports whether the source had any of the format.
	end() (found bool)
}

// A sink is where a parser puts its facts. It supplies the end of one that has nothing pending.
type sink struct {
	facts *evidence.Facts
	found bool
}

func (s *sink) end() bool { return s.found }

// add appends a fact to one of the sink's lists.
func add[T any](s *sink, list *[]T, fact T) { *list, s.found = appendBounded(*list, fact), true }

// A textFormat is one that may be mixed with others, and with prose.
type textFormat struct {
	name string // as a person would ask for it
	open func(*evidence.Facts) parser
}

// A binaryFormat is one that fills its file.
type binaryFormat struct {
	name string
	// matches is given the first 512 bytes, after any gzip has been undone.
	matches func(start []byte) bool
	read    func(facts *evidence.Facts, source string, r io.Reader) error
}

// Names lists the names of the formats that Read knows.
func Names() []string {
	var names []string
	for _, format := range textFormats {
		names = append(names, format.name)
	}
	for _, format := range binaryFormats {
		names = append(names, format.name)
	}
	slices.SortFunc(names, evidence.CompareNames)
	return slices.Compact(names)
}
