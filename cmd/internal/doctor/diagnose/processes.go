package diagnose

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// processForeign are programs that often run beside or under a Go program, and are not written in Go.
var processForeign = strings.Fields(`
	apache2 apt apt-get awk bash cc1 cc1plus chrome chromium clamd clamscan clang convert curl dotnet dnf envoy ffmpeg ffprobe
	firefox fluent-bit fluentd gcc git gm gs gunicorn gzip headless_shell httpd inkscape istio-proxy java jq ld libreoffice
	magick mariadbd memcached mongod mutool mysqld mysqldump nginx node npm pandoc pdflatex pdftoppm pdftotext perl pg_dump
	php phantomjs postgres postmaster python qemu redis-server rsync ruby rustc sh soffice.bin sort sqlite3 sshd systemd tar
	tesseract tini unzip vips wkhtmltopdf wkhtmltoimage xz zip zstd`)

func processIsForeign(name string) bool {
	name = strings.ToLower(name)
	family, _, _ := strings.Cut(name, "-")
	return slices.Contains(processForeign, name) || slices.Contains(processForeign, strings.TrimRight(name, "0123456789.")) ||
		slices.Contains([]string{"php", "qemu", "chromium", "systemd"}, family)
}

// processSameName allows for the kernel keeping 15 bytes of a name, and for top marking a cut with a plus.
func processSameName(process, full string) bool {
	full = path.Base(full)
	short, cut := strings.CutSuffix(process, "+")
	return short != "" && (strings.EqualFold(process, full) || (cut || len(short) == 15) && strings.HasPrefix(full, short))
}

func processIsNamedGo(facts *evidence.Facts, name string) bool {
	return !processIsForeign(name) &&
		slices.ContainsFunc(facts.GoPrograms, func(n evidence.Name) bool { return processSameName(name, n.Text) })
}

// processMayBeGo goes by address space: a 64-bit Go program reserves over 600 MiB that it never touches.
func processMayBeGo(p evidence.Process) bool {
	return !processIsForeign(p.Name) && (!p.Virtual.Known || p.Virtual.Value-p.Resident.Value >= 550*bytesize.MiB)
}

// processWasSampled reports whether the doctor was pointed at a running process, and so chose the figures itself.
func processWasSampled(facts *evidence.Facts) bool {
	return slices.ContainsFunc(facts.Processes, func(p evidence.Process) bool { return p.Sampled })
}

// processLastTable returns the rows of the last table from top or ps.
func processLastTable(facts *evidence.Facts) (rows []evidence.Process) {
	for _, p := range facts.Processes {
		if p.Table == (evidence.Origin{}) || !p.Resident.Known {
			continue
		}
		if len(rows) > 0 && rows[0].Table != p.Table {
			rows = nil
		}
		// A list of threads repeats the process's figures in each row.
		if n := len(rows); n == 0 || rows[n-1].Resident.Value != p.Resident.Value || rows[n-1].Name != p.Name || !processMayBeGo(p) {
			rows = append(rows, p)
		}
	}
	return rows
}

// A processGroup is the processes that have one name.
type processGroup struct {
	largest evidence.Process
	count   int
	held    int64
}

// A processSplit divides the processes that shared the memory into the Go program and the rest.
type processSplit struct {
	ours   processGroup   // empty if it is not among them
	others []processGroup // the largest first
	rest   int64          // what the others hold
	named  bool           // the evidence says which is ours
	kill   *evidence.Kill
}

// processLikeliest guesses at the Go program, or returns -1. It is the largest that may be, unless another was killed,
// which is what a person asks about, or the largest has several processes that another could have started.
func processLikeliest(groups []processGroup, kill *evidence.Kill) int {
	largest := slices.IndexFunc(groups, func(g processGroup) bool { return processMayBeGo(g.largest) })
	for i, g := range groups {
		if i <= largest || g.count > 1 || !processMayBeGo(g.largest) {
			continue
		}
		if kill != nil && kill.Victim.Name == g.largest.Name || groups[largest].count > 2 && g.largest.PID < groups[largest].largest.PID {
			return i
		}
	}
	return largest
}

func processSplitOf(facts *evidence.Facts) (split processSplit) {
	rows := processLastTable(facts)
	if kill, ok := killInQuestion(facts); ok && len(kill.Tasks) > 0 {
		rows, split.kill = kill.Tasks, &kill
	} else if ok && len(rows) < 2 && kill.Victim.Resident.Known {
		rows, split.kill = []evidence.Process{kill.Victim}, &kill
	}
	var groups []processGroup
	for _, p := range rows {
		i := slices.IndexFunc(groups, func(g processGroup) bool { return g.largest.Name == p.Name })
		if i < 0 {
			i, groups = len(groups), append(groups, processGroup{largest: p})
		}
		g := &groups[i]
		g.count++
		g.held += cmp.Or(p.Anonymous, p.Resident).Value
		if p.Resident.Value > g.largest.Resident.Value {
			g.largest = p
		}
	}
	slices.SortStableFunc(groups, func(a, b processGroup) int { return cmp.Compare(b.held, a.held) })

	ours := slices.IndexFunc(groups, func(g processGroup) bool { return processIsNamedGo(facts, g.largest.Name) })
	if split.named = ours >= 0; !split.named {
		ours = processLikeliest(groups, split.kill)
	}
	if ours < 0 { // a 32-bit program reserves little
		ours = slices.IndexFunc(groups, func(g processGroup) bool { return !processIsForeign(g.largest.Name) })
	}
	for i, g := range groups {
		if i == ours {
			split.ours = g
		} else {
			split.others, split.rest = append(split.others, g), split.rest+g.held
		}
	}
	return split
}
