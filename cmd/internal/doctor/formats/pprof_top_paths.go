package formats

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

// A pprofTopPath is a stack inferred from a listing, which has none.
type pprofTopPath struct {
	at    evidence.Origin
	stack evidence.Stack
	value int64
}

// pprofTopOuter matches the names that usually stand near the root of a stack.
var pprofTopOuter = lazyregexp.New(`(?i)\.(main|init|run|serve\w*|start\w*|handle\w*|\w*handler|\w*loop|\w*worker|gowrap\d+|func[\d.]+)$`)

// pprofTopPaths gives each row that has a value of its own the callers whose cumulative values can account for it.
// Parked goroutines all end in one function of the runtime, so that for those the paths start at its callers.
func pprofTopPaths(rows []pprofTopRow, goroutines bool) []pprofTopPath {
	if goroutines {
		return pprofTopClusters(rows)
	}
	slices.SortStableFunc(rows, func(a, b pprofTopRow) int { return cmp.Compare(b.flat, a.flat) })
	unspent := make([]int64, len(rows)) // of what each row's callees have
	for i, row := range rows {
		unspent[i] = row.cum - row.flat
	}
	var paths []pprofTopPath
	for i, leaf := range rows {
		if leaf.flat == 0 {
			continue
		}
		var callers []pprofTopRow
		// A function that has several callers is put down to one that has most of it.
		for _, share := range []float64{0.9, 0.5} {
			for j, row := range rows {
				if j != i && leaf.flat > 0 && float64(unspent[j]) >= share*float64(leaf.flat) &&
					float64(row.cum-row.flat) >= share*float64(leaf.cum) && !slices.Contains(callers, row) {
					callers, unspent[j] = append(callers, row), unspent[j]-leaf.flat
				}
			}
			if slices.ContainsFunc(callers, pprofTopIsOwn) || pprofTopIsOwn(leaf) {
				break
			}
		}
		paths = append(paths, pprofTopPath{leaf.at, append(evidence.Stack{leaf.frame}, pprofTopStack(callers)...), leaf.flat})
	}
	// A listing with -cum may end before any function that allocates.
	if len(paths) == 0 {
		least := slices.MinFunc(rows, func(a, b pprofTopRow) int { return cmp.Compare(a.cum, b.cum) })
		paths = append(paths, pprofTopPath{least.at, pprofTopStack(rows), least.cum})
	} else if rest, ok := pprofTopRest(rows); ok {
		paths = append(paths, rest)
	}
	return paths
}

// pprofTopRest is what a listing that is cut short leaves out: it lies under the calls that have over half of the whole.
func pprofTopRest(rows []pprofTopRow) (pprofTopPath, bool) {
	var whole, listed int64
	for _, row := range rows {
		whole, listed = max(whole, row.cum), listed+row.flat
	}
	above := slices.DeleteFunc(slices.Clone(rows), func(row pprofTopRow) bool { return row.cum-row.flat <= whole/2 })
	if listed <= 0 || listed > whole/2 || len(above) == 0 {
		return pprofTopPath{}, false
	}
	stack := pprofTopStack(above)
	return pprofTopPath{above[0].at, stack, above[0].cum - listed}, above[0].cum > listed
}

// pprofTopClusters makes one path of the rows that have the same count.
func pprofTopClusters(rows []pprofTopRow) []pprofTopPath {
	rows = slices.DeleteFunc(rows, func(row pprofTopRow) bool { return strings.HasPrefix(row.frame.Function, "runtime.gopark") })
	slices.SortStableFunc(rows, func(a, b pprofTopRow) int { return cmp.Compare(b.cum, a.cum) })
	var paths []pprofTopPath
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && rows[n].cum >= rows[0].cum-rows[0].cum/50 {
			n++
		}
		cluster := rows[:n]
		rows = rows[n:]
		// The runtime's functions alone are the sum of several other paths.
		if slices.ContainsFunc(cluster, func(row pprofTopRow) bool { return !strings.HasPrefix(row.frame.Function, "runtime.") }) {
			path := pprofTopPath{at: cluster[0].at, value: cluster[n-1].cum}
			for i := range cluster {
				cluster[i].cum = 0
				cluster[i].inline = cluster[i].inline && pprofTopIsOwn(cluster[i])
			}
			path.stack = pprofTopStack(cluster)
			slices.SortStableFunc(path.stack, func(a, b evidence.Frame) int { return pprofTopWaits(b) - pprofTopWaits(a) })
			paths = append(paths, path)
		}
	}
	return paths
}

func pprofTopWaits(frame evidence.Frame) int {
	for _, prefix := range []string{"runtime.", "sync.", "internal/", "time."} {
		if strings.HasPrefix(frame.Function, prefix) {
			return 1
		}
	}
	return 0
}

// pprofTopIsOwn reports whether a row is plainly outside the standard library.
func pprofTopIsOwn(row pprofTopRow) bool {
	host, _, nested := strings.Cut(row.frame.Function, "/")
	return strings.HasPrefix(host, "main.") || nested && strings.Contains(host, ".") && host != "golang.org"
}

// pprofTopStack orders callers from the inside out: a caller has at least what its callee has.
func pprofTopStack(rows []pprofTopRow) evidence.Stack {
	depth := func(row pprofTopRow) int {
		switch name := row.frame.Function; {
		case name == "main.main" || name == "runtime.main":
			return 4
		case row.inline:
			return 0
		case pprofTopOuter().MatchString(name):
			return 3
		case strings.HasPrefix(name, "main."):
			return 2
		}
		return 1
	}
	slices.SortStableFunc(rows, func(a, b pprofTopRow) int {
		if a.cum != b.cum {
			return cmp.Compare(a.cum, b.cum)
		}
		return depth(a) - depth(b)
	})
	var stack evidence.Stack
	for _, row := range rows[:min(len(rows), tracebackMaxFrames)] {
		stack = append(stack, row.frame)
	}
	return stack
}
