package main

import "fmt"

// A section is one table of the page, and the commands that measure it.
type section struct {
	name string
	// title is its heading, which other parts of the page link to.
	title string
	// commands are arguments of the go command, split at blanks. A "run" prints JSON, and a "test" Go's benchmark lines.
	commands []string
	// rounds repeats the commands, for those whose peers would not otherwise take turns.
	rounds int
	// least follows each command under -try, and overrides its flags.
	least   string
	columns []column
	slow    bool
}

// A column is a figure, by the name that its command gives it.
type column struct {
	name   string
	better direction
}

type direction int

const (
	neither direction = iota // explains a result, and is not one
	less
	more
)

var (
	costs     = []column{{wall, less}, {cpu, less}, {peak, less}, {collections, neither}, {readBack, less}, {whenIdle, less}}
	buffers   = []column{{"MiB/s", more}, {"Peak RSS MiB", less}, {cpu, less}, {collections, neither}}
	api       = []column{{"Bytes a request", less}, {cpu, less}, {"p50 ms", less}, {"p99 ms", less}, {collections, neither}}
	transfers = []column{{"Peak RSS MiB", less}, {"Upload MB/s", more}, {"Upload CPU s/GB", less}, {"Download MB/s", more}, {"Log MiB", neither}}
)

const (
	governor = "run ./bench -json "
	inflight = "run ./bench/inflight -json "
	sweep    = "run ./bench/tune -json -sweep -auto-limits 7,6.5,6,5.5 "
	share    = "run ./share/internal/bench -json "
	oneRun   = "-runs 1"
)

// sections run in this order: the published cases first, in case time runs out.
var sections = []section{
	{name: "import", title: "Vector import", columns: costs, least: oneRun,
		commands: []string{governor + "-workloads import -runs 3"}},
	{name: "sweep", title: "Limit sweep", columns: costs, least: "-repeats 1 -n 500",
		commands: []string{sweep + "-repeats 3"}},
	{name: "backup", title: "Backup pipeline", columns: buffers, least: oneRun,
		commands: []string{inflight + "-workloads backup,pool-64 -runs 3"}},
	{name: "flags", title: "Flag API", columns: api, least: oneRun + " -seconds 1",
		commands: []string{inflight + "-workloads flags -runs 3"}},
	{name: "share", title: "File sharing", columns: transfers, least: oneRun + " -scale 0.1",
		commands: []string{share + "-only memory -runs 3", share + "-only speed -runs 5"}},

	{name: "outside", title: "Memory outside Go", columns: costs, least: oneRun,
		commands: []string{governor + "-workloads sqlite,mmap,child,tmpfs -runs 3"}},
	{name: "tight", title: "A tight heap", columns: costs, least: oneRun,
		commands: []string{governor + "-workloads shrink,types,pointers-70,pointers-80,pointers-90 -runs 3"}},
	{name: "gated", title: "A tight heap behind Reserve", least: oneRun + " -seconds 1",
		columns:  []column{{"Operations/s", more}, {peak, less}, {collections, neither}},
		commands: []string{inflight + "-workloads pointers-80 -runs 3"}},
	{name: "spare", title: "Spare memory", columns: costs, least: oneRun,
		commands: []string{governor + "-workloads busy,churn -runs 3", governor + "-workloads quiet -runs 1"}},
	{name: "harm", title: "Doing no harm", columns: costs, least: oneRun,
		commands: []string{governor + "-workloads bbolt,sudden-child,twins,walk,writer -runs 3"}},
	{name: "edges", title: "A leak, an unenforced limit and no work", least: oneRun,
		columns:  []column{{cpu, less}, {peak, less}, {collections, neither}, {afterFilling, neither}},
		commands: []string{governor + "-workloads leak,unenforced,idle"}},
	{name: "calls", title: "Single calls", rounds: 5, least: "-benchtime 10ms",
		columns:  []column{{nanoseconds, less}, {"allocs/op", neither}, {"out-B/op", less}},
		commands: []string{"test ./bench/micro -run ^$ -cpu 1,2 -benchtime 200ms -bench Reserve|Buffer(NoClear)?$/size=32768|Compress$/^(200B|2KB|64KB)$"}},

	{name: "smallest", title: "The smallest container", slow: true, least: "-workloads shrink -peers headroom",
		columns:  []column{{smallest, less}},
		commands: []string{governor + "-smallest"}},
	{name: "import-full", title: "Vector import at full size", slow: true, columns: costs, least: oneRun + " -full=false",
		commands: []string{governor + "-workloads import -full -runs 3"}},
	{name: "sweep-full", title: "Limit sweep at full size", slow: true, columns: costs, least: "-n 500",
		commands: []string{sweep + "-n 5000 -repeats 1"}},
	{name: "backup-full", title: "Backup pipeline at twice the size", slow: true, columns: buffers, least: oneRun + " -peers bufpool",
		commands: []string{inflight + "-workloads backup -full -runs 3"}},
	{name: "flags-full", title: "Flag API for a minute", slow: true, columns: api, least: oneRun + " -seconds 1",
		commands: []string{inflight + "-workloads flags -full -runs 3"}},
	{name: "share-full", title: "File sharing under strain", slow: true, columns: transfers, least: oneRun + " -scale 0.005 -kills 2 -slow 5",
		commands: []string{share + "-only litestream,machine,large,slow,kills -runs 3"}},
}

func findSection(name string) (section, error) {
	for _, s := range sections {
		if s.name == name {
			return s, nil
		}
	}
	return section{}, fmt.Errorf("no section is called %q", name)
}
