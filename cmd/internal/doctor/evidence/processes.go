package evidence

import (
	"path"
	"slices"
	"strings"

	"github.com/headroom/headroom/internal/bytesize"
)

// processForeign are programs that often run beside or under a Go program, and are not written in Go.
var processForeign = strings.Fields(`
	apache2 apt apt-get awk bash cc1 cc1plus chrome chromium clamd clamscan clang convert curl dotnet dnf envoy ffmpeg ffprobe
	firefox fluent-bit fluentd gcc git gm gs gunicorn gzip headless_shell httpd inkscape istio-proxy java jq ld libreoffice
	magick mariadbd memcached mongod mutool mysqld mysqldump nginx node npm pandoc pdflatex pdftoppm pdftotext perl pg_dump
	php phantomjs postgres postmaster python qemu redis-server rsync ruby rustc sh soffice.bin sort sqlite3 sshd systemd tar
	tesseract tini unzip vips wkhtmltopdf wkhtmltoimage xz zip zstd`)

// IsForeign reports whether a process's name is that of a well-known program in another language.
func IsForeign(name string) bool {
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

// NamesAsGo reports whether the evidence says that a process is in Go, or it is the writer of a gctrace.
func (f *Facts) NamesAsGo(name string) bool {
	return !IsForeign(name) && (slices.ContainsFunc(f.GoPrograms, func(n Name) bool { return processSameName(name, n.Text) }) ||
		slices.ContainsFunc(f.Collections, func(run Collections) bool {
			writer, _, _ := strings.Cut(run.Writer, "[")
			return processSameName(name, writer[strings.LastIndexAny(writer, " /")+1:])
		}))
}

// GoReserves is a little under the address space that any 64-bit Go program reserves and never touches.
const GoReserves = 550 * bytesize.MiB

// MayBeGo goes by the name and the address space.
func (p Process) MayBeGo() bool {
	return !IsForeign(p.Name) && (!p.Virtual.Known || p.Virtual.Value-p.Resident.Value >= GoReserves)
}

// RuntimeSeries sorts the readings by process, each in order of time.
func (f *Facts) RuntimeSeries() [][]RuntimeStats {
	type process struct {
		labels  string
		started int64
	}
	var all [][]RuntimeStats
	index := map[process]int{}
	for _, r := range f.Runtime {
		// The start is worked out from the time of boot, which may shift by a second.
		key := process{r.Series, r.Started.Unix() / 4}
		if _, seen := index[key]; !seen {
			index[key], all = len(all), append(all, nil)
		}
		all[index[key]] = append(all[index[key]], r)
	}
	for _, series := range all {
		if !slices.ContainsFunc(series, func(r RuntimeStats) bool { return r.LastGC.IsZero() }) {
			slices.SortStableFunc(series, func(a, b RuntimeStats) int { return a.LastGC.Compare(b.LastGC) })
		}
	}
	return all
}
