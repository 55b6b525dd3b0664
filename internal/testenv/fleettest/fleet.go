// Package fleettest writes the history of a made-up Kubernetes fleet, and serves it
// from a real Prometheus or VictoriaMetrics on loopback. It is for tests and benchmarks.
package fleettest

import (
	"bufio"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"strconv"
	"time"
)

// A Fleet is series over a span of time.
type Fleet struct {
	End            time.Time
	Span, Interval time.Duration
	series         []series
}

// A Curve gives a value at a time since the beginning of the span, or NaN for no sample.
type Curve func(t time.Duration) float64

type series struct {
	name     string // with its labels
	from, to time.Duration
	curve    Curve
}

// Constant is a flat curve.
func Constant(value float64) Curve { return func(time.Duration) float64 { return value } }

// Counter is a curve that rises by so much a second.
func Counter(perSecond float64) Curve {
	return func(t time.Duration) float64 { return math.Floor(perSecond * t.Seconds()) }
}

// Daily is a curve in MiB that swings between low and high each day, with noise that never takes it past them.
func Daily(low, high float64) Curve {
	return func(t time.Duration) float64 {
		wave := (1 - math.Cos(2*math.Pi*t.Hours()/24)) / 2
		noise := float64(uint32(t/time.Second)*2654435761>>16) / (1 << 16)
		return math.Floor((low+(high-low)*(0.9*wave+0.1*noise))*256) * 4096
	}
}

// A Pod is one container of a pod. Sizes are in MiB, and 0 for none.
type Pod struct {
	Namespace, Name, Container string
	OwnerKind, OwnerName       string // "" for a bare pod
	Request, Limit             float64
	WorkingSet                 Curve

	From, To time.Duration   // From is negative if it started before the span; To is 0 if it still runs
	Restarts []time.Duration // each for Reason
	Reason   string
	Scrapers []string         // extra labels, for each scraper that sees it; one plain scraper if empty
	Extra    map[string]Curve // further metrics, which may have labels: `name` or `name{a="b"`
}

// Add adds one series. To is 0 for the end of the span.
func (f *Fleet) Add(name string, from, to time.Duration, curve Curve) {
	if to == 0 {
		to = f.Span + 1
	}
	f.series = append(f.series, series{name, from, to, curve})
}

// AddOwner says that a ReplicaSet belongs to a Deployment, or a Job to a CronJob.
func (f *Fleet) AddOwner(namespace, kind, name, owner string, from, to time.Duration) {
	format := `kube_replicaset_owner{namespace=%q,replicaset=%q,owner_kind="Deployment",owner_name=%q,owner_is_controller="true"}`
	if kind == "Job" {
		format = `kube_job_owner{namespace=%q,job_name=%q,owner_kind="CronJob",owner_name=%q,owner_is_controller="true"}`
	}
	f.Add(fmt.Sprintf(format, namespace, name, owner), from, to, Constant(1))
}

// AddPod adds what the kubelet and kube-state-metrics tell of a container.
func (f *Fleet) AddPod(p Pod) {
	if len(p.Scrapers) == 0 {
		p.Scrapers = []string{`job="scraper"`}
	}
	for _, scraper := range p.Scrapers {
		pod := fmt.Sprintf("%s,namespace=%q,pod=%q", scraper, p.Namespace, p.Name)
		container := fmt.Sprintf("%s,container=%q", pod, p.Container)
		state := fmt.Sprintf(`%s,uid="%x"`, container, hash(p.Name, p.From))
		add := func(curve Curve, format string, args ...any) {
			f.Add(fmt.Sprintf(format, args...), p.From, p.To, curve)
		}

		add(Constant(1), `kube_pod_owner{%s,owner_kind=%q,owner_name=%q,uid="%x"}`, pod, p.OwnerKind, p.OwnerName, hash(p.Container, p.From))
		for name, size := range map[string]float64{"requests": p.Request, "limits": p.Limit} {
			if size > 0 {
				add(Constant(size*(1<<20)), `kube_pod_container_resource_%s{%s,resource="memory",unit="byte"}`, name, state)
			}
		}
		starts := append([]time.Duration{p.From}, p.Restarts...)
		run := func(t time.Duration) (n int) {
			for n+1 < len(starts) && starts[n+1] <= t {
				n++
			}
			return n
		}
		add(func(t time.Duration) float64 { return float64(run(t)) }, "kube_pod_container_status_restarts_total{%s}", state)
		add(func(t time.Duration) float64 { return float64(f.End.Add(starts[run(t)] - f.Span).Unix()) }, "kube_pod_container_state_started{%s}", state)
		if p.Reason != "" {
			f.Add(fmt.Sprintf("kube_pod_container_status_last_terminated_reason{%s,reason=%q}", state, p.Reason), p.Restarts[0], p.To, Constant(1))
		}
		// The kubelet begins a new series at each restart.
		for i, from := range starts {
			to := append(starts[1:len(starts):len(starts)], p.To)[i]
			if p.WorkingSet != nil && to >= 0 {
				f.Add(fmt.Sprintf(`container_memory_working_set_bytes{%s,id="/kubepods/%x"}`, container, hash(p.Name, from)), from, to, p.WorkingSet)
			}
		}
		for name, curve := range p.Extra {
			if name[len(name)-1] == '"' {
				add(curve, "%s,%s}", name, container)
			} else {
				add(curve, "%s{%s}", name, container)
			}
		}
	}
}

func hash(name string, from time.Duration) uint32 {
	h := fnv.New32a()
	fmt.Fprint(h, name, from)
	return h.Sum32()
}

// Size returns the numbers of series and of samples, counting those that are NaN.
func (f *Fleet) Size() (series, samples int64) {
	for _, s := range f.series {
		samples += int64(max(min(s.to, f.Span)-max(s.from, 0), 0) / f.Interval)
	}
	return int64(len(f.series)), samples
}

// write writes the samples from one time up to another in OpenMetrics' form.
func (f *Fleet) write(w io.Writer, from, to time.Duration) error {
	out := bufio.NewWriterSize(w, 1<<20)
	begin := f.End.Add(-f.Span).Unix()
	var line []byte
	for _, s := range f.series {
		first := (max(from, s.from, 0) + f.Interval - 1) / f.Interval * f.Interval
		for t := first; t < min(to, s.to); t += f.Interval {
			if value := s.curve(t); !math.IsNaN(value) {
				line = append(append(line[:0], s.name...), ' ')
				line = append(strconv.AppendFloat(line, value, 'f', -1, 64), ' ')
				line = append(strconv.AppendInt(line, begin+int64(t/time.Second), 10), '\n')
				out.Write(line)
			}
		}
	}
	out.WriteString("# EOF\n")
	return out.Flush()
}
