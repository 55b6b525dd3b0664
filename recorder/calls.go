package recorder

import (
	"iter"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/headroom/headroom/internal/recording"
)

var mainModule = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Path
	}
	return ""
})

func frames(pcs *stack) iter.Seq[runtime.Frame] {
	return func(yield func(runtime.Frame) bool) {
		depth := slices.Index(pcs[:], 0)
		if depth < 0 {
			depth = len(pcs)
		}
		for frames, more := runtime.CallersFrames(pcs[:depth]), depth > 0; more; {
			var f runtime.Frame
			if f, more = frames.Next(); !yield(f) {
				return
			}
		}
	}
}

// keyCalls shortens a stack to what a person and the doctor need: where it allocates or waits, the way out of the
// standard library, the program's own first call, and whether it serves a request.
func keyCalls(pcs *stack, kind string) []recording.Call {
	all := make([]recording.Call, 0, len(pcs))
	for f := range frames(pcs) {
		all = append(all, recording.Call{Function: f.Function, File: f.File, Line: f.Line})
	}
	wanted := []func(function string) bool{
		func(f string) bool { return !isRuntime(f) },
		func(f string) bool { return !isStandard(f) },
		isOwn,
		func(f string) bool { return f == "net/http.serverHandler.ServeHTTP" || f == "net/http.(*conn).serve" },
	}
	if kind == recording.GoroutineFile {
		wanted = append(wanted, func(f string) bool { return !strings.HasPrefix(f, "runtime.gopark") })
	}
	var places []int
	for _, want := range wanted {
		if i := slices.IndexFunc(all, func(c recording.Call) bool { return want(c.Function) }); i >= 0 {
			places = append(places, i)
		}
	}
	if len(places) == 0 {
		return all[:min(len(all), 1)]
	}
	slices.Sort(places)
	var calls []recording.Call
	for _, i := range slices.Compact(places) {
		calls = append(calls, all[i])
	}
	return calls
}

func isRuntime(function string) bool {
	return strings.HasPrefix(function, "runtime.") || strings.HasPrefix(function, "internal/runtime/") || strings.HasPrefix(function, "internal/sync.")
}

func isOwn(function string) bool {
	module := mainModule()
	return strings.HasPrefix(function, "main.") || module != "" && (strings.HasPrefix(function, module+"/") || strings.HasPrefix(function, module+"."))
}

// isStandard goes by the rule that only the standard library's paths have no dot in their first element.
func isStandard(function string) bool {
	first, _, nested := strings.Cut(function, "/")
	return !isOwn(function) && (!nested || !strings.Contains(first, "."))
}
