package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// An input is a file that the doctor must read in time. Its right verdict shows that it was read.
type input struct {
	name, target, known string
	write               func(w io.Writer)
	met                 func(bytes int64, seconds, peakMiB float64) bool
}

func inputs(scale float64) []input {
	streams := func(bytes int64, seconds, peakMiB float64) bool {
		return float64(bytes)/seconds >= 100e6 && peakMiB < 64
	}
	const logTarget = "100 MB/s or more, in under 64 MiB"
	size, goroutines := int(scale*1e9), max(int(scale*1e6), 1000)
	return []input{
		{"plain log", logTarget, "heap_growth", func(w io.Writer) { writeLog(w, "", size) }, streams},
		{"CRI log", logTarget, "heap_growth", func(w io.Writer) { writeLog(w, "2026-03-04T05:06:07.123456789Z stderr F ", size) }, streams},
		{"paste", "under 100 ms", "goroutine_leak", writePaste, func(_ int64, seconds, _ float64) bool { return seconds < 0.1 }},
		{fmt.Sprint(goroutines, " goroutines"), "the right verdict", "goroutine_leak", func(w io.Writer) { writeDump(w, goroutines) }, nil},
	}
}

// writeLog has a collection in every 20 lines, and a live heap that grows to the end.
func writeLog(w io.Writer, prefix string, size int) {
	requests := strings.Repeat(prefix+`level=info msg="request served" method=GET path=/api/v1/items/4711 status=200 took=1.2ms`+"\n", 19)
	for cycle, written := 1, 0; written < size; cycle++ {
		live := 50 + int(900*float64(written)/float64(size))
		n, err := fmt.Fprintf(w, "%s%sgc %d @%[3]d.000s 1%%: 0.02+4.0+0.01 ms clock, 0.08+0.2/1.0/2.0+0.04 ms cpu, %d->%[4]d->%d MB, %[4]d MB goal, 0 MB stacks, 0 MB globals, 4 P\n",
			requests, prefix, cycle, 2*live, live)
		if written += n; err != nil {
			return
		}
	}
}

func writeDump(w io.Writer, goroutines int) {
	for id := 1; id <= goroutines; id++ {
		fmt.Fprintf(w, "goroutine %d [chan send, %d minutes]:\nexample.com/shop/quote.fetch.func1(0x%x)\n\tquote/fetch.go:%d +0x5c\n"+
			"created by example.com/shop/quote.fetch in goroutine %d\n\tquote/fetch.go:37 +0x9a\n\n", id, 2+id%90, 0xc000000000+64*id, 40+id%8, goroutines+id)
	}
}

func writePaste(w io.Writer) {
	fmt.Fprint(w, "Our Go service is OOM-killed every few hours. The limit is 1Gi.\n\n```\n")
	writeLog(w, "", 20_000)
	writeDump(w, 300)
	fmt.Fprint(w, "```\n")
}

// measure gives the median time and the highest peak of some runs, with the file in the page cache.
func (in input) measure(ctx context.Context, r *harness.Results, runs int) error {
	f, err := os.Create(filepath.Join(r.Dir, "input"))
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	buffered := bufio.NewWriter(f)
	in.write(buffered)
	flushErr := buffered.Flush()
	size, err := f.Seek(0, io.SeekCurrent)
	if err := errors.Join(flushErr, err, f.Close()); err != nil {
		return err
	}
	var d cli.Diagnosis
	workload := fmt.Sprintf("%s, %.4g MB", in.name, float64(size)/1e6)
	all, err := r.Compare(ctx, harness.Series{
		Workload: workload, Peer: "headroom doctor", Columns: []harness.Column{harness.Less(cli.Seconds), harness.Less(cli.PeakRSS)}, Runs: runs,
		Run: func(ctx context.Context, _ int) (_ harness.Trial, err error) {
			d, err = cli.Doctor(ctx, f.Name())
			return d.Usage.Trial(), err
		},
	})
	seconds, peak := all[0].Figure(cli.Seconds).Median, all[0].Figure(cli.PeakRSS).Max
	r.Add(workload, harness.Judge(in.target, d.First().Kind == in.known && (in.met == nil || in.met(size, seconds, peak)),
		"%.0f MB/s; %s", float64(size)/1e6/seconds, d.First().Kind))
	return err
}
