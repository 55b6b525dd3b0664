package main

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

var programs = []workload{
	{"esbuild", "/debian/usr/bin/esbuild --bundle --minify --log-level=error --outfile=/data/out.js /input/js/main.js"},
	{"hugo", "/debian/usr/bin/hugo --quiet --noBuildLock --source /input/site --destination /data/site --cacheDir /data/cache"},
	{"rclone", "/debian/usr/bin/rclone --config= lsjson --recursive /input/files"},
	{"promtool", "/debian/usr/bin/promtool check rules /input/rules.yml"},
	{"gofmt", "/go/bin/gofmt -l /go/src/cmd/compile/internal/ssa"},
	{"types", libraries + " types"},
	{"html", libraries + " html"},
	{"yaml", libraries + " yaml"},
	{"protobuf", libraries + " protobuf"},
}

// timed returns a script that ends with the CPU time of a command, wrapper and all.
func timed(command string) string { return command + "; status=$?; times; exit $status" }

var shellTime = regexp.MustCompile(`(\d+)m ?([\d.]+)s`)

func readTimes(res testenv.Result) harness.Trial {
	t := harness.Ended(res)
	if t.Outcome != harness.Finished {
		return t
	}
	t.Figures = meter.Figures{meter.Wall: res.Wall.Seconds()}
	for _, match := range shellTime.FindAllStringSubmatch(res.Stdout, -1) {
		spent, _ := time.ParseDuration(match[1] + "m" + match[2] + "s")
		t.Figures[meter.CPU] += spent.Seconds()
	}
	return t
}

func (b *bench) measurePrograms(ctx context.Context) error {
	spec, err := b.debianSpec(ctx)
	if err != nil {
		return err
	}
	if spec.Mounts["/input"], err = writeInputs(b.Dir, b.programs); err != nil {
		return err
	}
	var batchRatios []float64
	for _, w := range programs {
		if !slices.Contains(b.programs, w.name) {
			continue
		}
		live, err := liveHeap(ctx, spec, w)
		if err != nil {
			return err
		}
		b.Notes = append(b.Notes, fmt.Sprintf("%s has a live heap of %d MiB.", w.name, live/mib))
		for _, size := range b.sizes {
			if size == "smallest" {
				err = b.smallest(ctx, spec, w, live)
			} else {
				var ratio float64
				if ratio, err = b.compare(ctx, spec, w, size, live); ratio > 0 {
					batchRatios = append(batchRatios, ratio)
				}
			}
			if err != nil {
				return err
			}
		}
	}
	mean := 1.0
	for _, ratio := range batchRatios {
		mean *= math.Pow(ratio, 1/float64(len(batchRatios)))
	}
	b.Add("real programs in 8 times their live heap", harness.Judge("--batch: at most 0.80 of the default's CPU", mean <= 0.8,
		"%.2f, the geometric mean of %.2f", mean, batchRatios).If(len(batchRatios) > 0))
	return nil
}

// compare returns the CPU time of --batch as a share of the default's, or 0 if that was not measured.
func (b *bench) compare(ctx context.Context, spec testenv.Spec, w workload, size string, live int64) (float64, error) {
	name, peers := w.name+" in 1.5 times its live heap", w.peers()
	if spec.Limit = live * 3 / 2 / mib * mib; size == "roomy" {
		name, spec.Limit, peers = w.name+" in 8 times its live heap", 8*live, append(peers, runBatch)
	}
	var series []harness.Series
	for _, peer := range peers {
		s := newSeries(name, peer, spec.Limit, b.runs, harness.Less(meter.CPU), harness.Less(meter.Wall))
		spec.Script = timed(under(peer, spec.Limit, w.command) + " >/dev/null")
		s.Run = harness.InDocker(spec, readTimes)
		series = append(series, s)
	}
	all, err := b.Compare(ctx, series...)
	b.Add(name, harness.AtMost("at most 1.05 times the CPU of a fixed 90%", 1.05, meter.CPU, all.Named(run), all.Named(fixed90)))
	if batch, plain := all.Named(runBatch), all.Named(goDefault); batch.AllFinished() && plain.AllFinished() {
		return batch.Figure(meter.CPU).Median / plain.Figure(meter.CPU).Median, err
	}
	return 0, err
}

var markedHeap = regexp.MustCompile(`->(\d+) MB, `)

// liveHeap returns the most that any collection marked, in a run that collects often.
func liveHeap(ctx context.Context, spec testenv.Spec, w workload) (live int64, _ error) {
	often := "GOGC=25"
	if w.name == "esbuild" { // it turns GOGC off
		often = "GOMEMLIMIT=1"
	}
	spec.Script, spec.Limit = often+" GODEBUG=gctrace=1 "+w.command+" >/dev/null", 2048*mib
	trial, err := harness.InDocker(spec, func(res testenv.Result) harness.Trial {
		for _, match := range markedHeap.FindAllStringSubmatch(res.Stderr, -1) {
			marked, _ := strconv.ParseInt(match[1], 10, 64)
			live = max(live, marked*mib)
		}
		return harness.Ended(res)
	})(ctx, 0)
	if err == nil && (trial.Outcome != harness.Finished || live == 0) {
		lines := strings.Split(trial.Detail, "\n")
		err = fmt.Errorf("sizing %s: %s: %s", w.name, trial.Outcome, lines[len(lines)-1])
	}
	return live, err
}

// smallest tries sizes from the live heap to 2.5 times that, in steps of 6%. A size is enough if two runs finish.
func (b *bench) smallest(ctx context.Context, spec testenv.Spec, w workload, live int64) error {
	const column, steps = "Smallest MiB", 16
	var found harness.Peers
	for _, peer := range w.peers() {
		s := newSeries(w.name, peer, 0, 1, harness.Less(column))
		s.Trials = []harness.Trial{{Outcome: harness.Failed, Detail: "no size tried was enough"}}
		for low, high := 0, steps; low < high; {
			step := (low + high) / 2
			spec.Limit = int64(float64(live/mib)*math.Pow(2.5, float64(step+1)/steps)) * mib
			spec.Script = timed(under(peer, spec.Limit, w.command) + " >/dev/null")
			enough := true
			for i := 0; i < 2 && enough; i++ {
				trial, err := harness.InDocker(spec, readTimes)(ctx, i)
				if err != nil {
					return err
				}
				enough = trial.Outcome == harness.Finished
			}
			if b.Logf("%s, %s in %d MiB: enough: %v", w.name, peer, spec.Limit/mib, enough); enough {
				high, s.Trials[0] = step, harness.Measured(meter.Figures{column: float64(spec.Limit / mib)})
			} else {
				low = step + 1
			}
		}
		found = append(found, s)
	}
	b.Series = append(b.Series, found...)
	b.Add(w.name, harness.AtMost("no larger a container than a fixed 90% needs", 1, column, found.Named(run), found.Named(fixed90)))
	return nil
}
