package doctest

import (
	"regexp"
	"strings"
)

// A rule says how to run the commands that match it. Each must exit 0.
type rule struct {
	match  string
	needs  func(*session) // beyond the files and programs that the command names
	prints string         // a pattern
	makes  string         // a glob
	varies string         // text that may differ from the output shown; its groups stay

	endless  bool // it gets Ctrl-C once it has printed and made all that it should
	terminal bool
	inClone  bool // it runs in the repository, and writes nothing there
	real     bool // its block runs under TestReal: it is slow, or needs more than Go
	alone    bool // it keeps the cores busy, so its block runs beside no other
	timed    bool // a busy machine can fail it, so its block gets three tries

	change []string // patterns, each followed by its replacement
}

// asWritten commands differ from the page only in their stand-ins for addresses, paths, PIDs and IDs. The first match holds.
var asWritten = []rule{
	{match: `^HEADROOM_LIMIT=\S+ \./app$`, varies: `(\w+=)(?:"[^"]*"|\S+)`},
	{match: `^HEADROOM_LIMIT=.* \./app leak$`, timed: true, varies: `cgo and mmap [^,]+, |\(baseline [^)]+\)`},
	{match: `^HEADROOM_DIR=\S+ \./app`, makes: "var/lib/app/headroom/run-*/timeline.txt"},
	{match: `^\./app release-twice$`},

	{match: `^go run \./cmd/headroom demo$`, inClone: true, real: true, alone: true, timed: true, prints: `(?s)KILLED.*FINISHED`},
	{match: `^headroom limits --root `, inClone: true},
	{match: `^(go run \./cmd/)?headroom run --limit \S+ -- gofmt `, inClone: true, prints: `peak .* of the 64 MiB limit`, varies: `(; CPU [^;]*).*`},
	{match: `^headroom run -- \./app$`, prints: `headroom: peak `},
	{match: `^headroom run --record .* -- \./server$`, needs: serverPorts, endless: true, prints: `serving`, makes: "var/lib/headroom/run-*/timeline.txt"},
	{match: `^headroom run -- go test `, needs: limitOf256MiB, real: true, varies: `(of the ).*( \(GOMEMLIMIT)`},
	{match: `^headroom record --dir `, needs: runningServer, endless: true, makes: "var/lib/headroom/run-*/timeline.txt"},

	{match: `^headroom doctor --html report\.html /var/`, needs: recordingOfALeak, prints: `heap_growth`, makes: "report.html"},
	{match: `^headroom doctor app\.log `, prints: `confidence`},
	// The verdict on a live program depends on the machine. Status 0 says that the evidence could be used.
	{match: `^headroom doctor /var/`},
	{match: `^headroom doctor http://localhost:8080/metrics$`, needs: governedServer},
	{match: `^headroom doctor (http://localhost:6060|--pid 4242)`, needs: runningServer},

	{match: `^headroom heap --json `, needs: leakingShop, makes: "before.json"},
	{match: `^headroom heap `, needs: leakingShop, prints: `is held by|No holder grew`},
	{match: `^go tool pprof -top heap\.pprof$`, real: true, prints: `held_space[^$]*main\.server\.store\.byToken`},

	{match: `^headroom watch --plain /var/`, needs: recordingOfALeak},
	{match: `^headroom watch /var/`, needs: recordingOfALeak, terminal: true, endless: true, prints: `Working set`},
	{match: `^headroom watch (4242|localhost:6060)`, needs: runningServer, terminal: true, endless: true, prints: `(Heap|RSS) +[\d.]+ MiB`},

	// The rows and the sentences follow the machine's noise; the columns, the labels and the lines to paste do not.
	{match: `^headroom tune -q -- \./job `, real: true, timed: true,
		varies: `^[> ] *\d+ MiB .*|^( {2}(?:Slowdown|Confirmed|Floor|Measured)|Use a container of) .*|^ {15}(?:files|and) .*`},
	{match: `^headroom tune --limits \S+ -- \./import `, timed: true, prints: `Use a container of 256 MiB`},

	{match: `^headroom load --duration 1s --targets -$`, needs: runningServer, prints: allSucceeded},
	{match: `^headroom load --targets `, needs: runningServer, prints: allSucceeded, makes: "profiles/trace.out"},
	{match: `^headroom load .*baseline memory\.json `, needs: runningServer, real: true, timed: true, makes: "memory.json"},
	{match: `^headroom advise `, needs: prometheus, real: true, prints: `too[ _]large`},

	{match: `^CGO_ENABLED=0 go build -o headroom-share `, inClone: true, real: true, makes: "headroom-share",
		change: []string{`-o `, `-o "$$SCRATCH"/`}},
	{match: `^CGO_ENABLED=0 GOOS=linux go build \./(share/)?cmd/[\w-]+$`, inClone: true, real: true, makes: "headroom*",
		change: []string{`go build `, `go build -o "$$SCRATCH"/ `}},
	{match: `^export PS_SHARED_SECRET='[^']+'$`},
	{match: `^PS_SHARED_SECRET=.* \./headroom-share .*--listen `, real: true, endless: true, prints: shareIsUp},
	{match: `^headroom-share import `, needs: picoShareDatabase, real: true, prints: `verified: 2`},
	{match: `^headroom-share backup `, needs: runningShare, real: true, prints: `Backed up`, makes: "monday.db"},
	{match: `^headroom-share --db \S+ --listen `, needs: shareInstalled, real: true, endless: true, prints: shareIsUp},
	{match: `^curl .*/api/entry`, needs: runningShare, real: true, varies: `("id":")\w+`},
	{match: `^curl -OJ `, needs: lastUpload, real: true, makes: "report.pdf"},
	{match: `^(tus\(\) |url=\$\(tus )`, needs: runningShare, real: true},
	{match: `^tus -X PATCH `, real: true, prints: `204 No Content`},
	{match: `^sudo install headroom-share `, needs: scratchMachine, makes: "usr/local/bin/headroom-share"},
	{match: `^sudo install .* secret\.txt `, needs: scratchMachine, makes: "etc/headroom-share/secret"},
	{match: `^sudo install .*\.service `, needs: scratchMachine, makes: "etc/systemd/system/headroom-share.service"},
	{match: `^litestream restore .*-if-replica-exists `, needs: litestream, real: true},
	{match: `^litestream replicate .*--listen `, real: true, endless: true, prints: shareIsUp, makes: replicated},
	{match: `^litestream restore .* -o `, needs: replica, real: true, makes: "data/restored.db"},
}

// shortened commands would take from half a minute to ten, and run with less time or data.
var shortened = []rule{
	{match: `^headroom load --rate 500 `, needs: runningServer, prints: allSucceeded, change: []string{`30s`, `1s`}},
	{match: `^headroom load --upload `, needs: runningServer, prints: allSucceeded, change: []string{`2GiB`, `8MiB`, `6/m`, `2`, `\b1m\b`, `1s`}},
	{match: `^headroom tune --url `, needs: serverPorts, timed: true, prints: `Use a container of`, change: []string{`20s`, `300ms --warmup 0 --max-p99 1m` + oneSize}},
	{match: `^headroom tune --drive `, timed: true, prints: `Use a container of`, change: []string{`50ms`, `1m` + oneSize}},
}

const oneSize = " --limits 256MiB --repeats 1 --confirm 1"

// notRun commands cannot be, for the reason above each. What they are changed into runs in their place.
var notRun = []rule{
	// It needs a cluster. A real log of a kill stands in for kubectl's half of the pipe.
	{match: `^kubectl logs .*\| headroom doctor `, needs: logOfALeak, prints: `heap_growth`},

	// It would run this test again. .ci/run runs it.
	{match: `^go test (-v )?work`, inClone: true, change: []string{`.+`, `grep -q 'go test -v work' .ci/run`}},

	// A benchmark takes from minutes to hours. Its command is built, and parses the flags.
	{match: `^go run \./(share/internal/)?bench\b`, inClone: true, real: true, change: []string{`^([^#]*).*`, `$1 -help`}},

	// These would change a cluster, the machine or its Docker. The tests in deploy use the files that they name.
	{match: `^(kubectl patch|docker build|docker compose|sudo systemctl) `, change: onlyParsed},

	// These need a cluster, or a container of the reader's.
	{match: `^(kubectl debug|docker cp|docker exec) `, change: onlyParsed},

	// It needs the network. Its version must be the one that CI builds.
	{match: `go install \S+/litestream@`, inClone: true, change: []string{`.*@(\S+).*`, `grep -qF '"$1"' share/internal/litestream/litestream.go`}},

	// These install packages, take many minutes or publish; all but the fuzzing are CI itself. The shell parses each script.
	{match: `^(sh \S+/install\.sh|\.ci/\w+)`, inClone: true, change: []string{`(?:sh )?(\S+/install\.sh|\.ci/\w+)`, `bash -n $1`}},
}

// onlyParsed has the shell read a command, and not run it.
var onlyParsed = []string{`(?s).+`, "bash -n <<'END'\n$0\nEND"}

const allSucceeded = `Errors +none`

func ruleFor(command string) (r *rule, way string) {
	ways := []string{"commands run as written", "commands shortened", "commands not run"}
	for kind, rules := range [][]rule{asWritten, shortened, notRun} {
		for i := range rules {
			if matches(rules[i].match, strings.TrimSpace(trailingComment.ReplaceAllString(command, ""))) {
				return &rules[i], ways[kind]
			}
		}
	}
	return nil, ""
}

var trailingComment = regexp.MustCompile(`\s+# .*$`)

func (r *rule) rewrite(command string) string {
	for i := 0; i < len(r.change); i += 2 {
		command = regexp.MustCompile(r.change[i]).ReplaceAllString(command, r.change[i+1])
	}
	return command
}
