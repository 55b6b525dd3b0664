package formats

import (
	"strings"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/metricset"
)

// promOurs finds one of headroom's metrics by its name with underscores. OpenTelemetry's exporters can be told to
// keep the dots, and to leave out the suffixes.
var promOurs = func() map[string]*metricset.Metric {
	names := map[string]*metricset.Metric{}
	for _, m := range metricset.All {
		names[m.PrometheusName()], names[strings.ReplaceAll(m.Name, ".", "_")] = m, m
	}
	return names
}()

// promAnyLabel also matches a label whose name is quoted, as one with dots is.
var promAnyLabel = lazyregexp.New(`([\w.]+)"?\s*=\s*"((?:[^"\\]|\\.)*)"`)

// promOurKey returns the name under which a sample of headroom's is kept in its scrape.
func promOurKey(name, labels string) (key string, ok bool) {
	m, ok := promOurs[strings.ReplaceAll(name, ".", "_")]
	if !ok {
		return "", false
	}
	key = m.Name
	for _, label := range m.Labels {
		key += " " + promLabelValue(labels, label)
	}
	return key, true
}

func promLabelValue(labels string, label metricset.Label) string {
	for _, m := range promAnyLabel().FindAllStringSubmatch(labels, -1) {
		if m[1] == label.Prometheus || strings.ReplaceAll(m[1], "_", ".") == label.OTel {
			return m[2]
		}
	}
	return ""
}

// sum adds up a metric over its labels. It stands where the first of them does.
func (s *promScrape) sum(m *metricset.Metric) evidence.Figure {
	var total promSample
	for key, sample := range s.samples {
		if strings.HasPrefix(key, m.Name+" ") {
			total.value += sample.value
			if total.at.Line == 0 || sample.at.Line < total.at.Line {
				total.at = sample.at
			}
		}
	}
	if total.at.Line == 0 {
		return evidence.Figure{}
	}
	return floatFigure(total.value, total.at)
}

func (s *promScrape) governor() (evidence.Governor, bool) {
	f := func(m *metricset.Metric) evidence.Figure { return s.figure(m.Name) }
	use := func(kind string) evidence.Figure { return s.figure(metricset.Usage.Name + " " + kind) }
	g := evidence.Governor{
		Snapshot: s.Snapshot, Series: s.labels, OnHost: s.figure(metricset.Limit.Name + " " + string(cgroup.Host)).Known,
		Go: use(metricset.KindGo), Native: use(metricset.KindNative), Others: use(metricset.KindOthers),
		Tmpfs: use(metricset.KindTmpfs), Kernel: use(metricset.KindKernel), Cache: f(metricset.Cache),
		Live: f(metricset.LiveHeap), Pooled: s.sum(metricset.PoolUsage), Pressure: f(metricset.Pressure),
		MemoryLimit: f(metricset.MemoryLimit), WantedMemoryLimit: f(metricset.WantedMemoryLimit), GCPercent: f(metricset.GCPercent),
		Refused:   f(metricset.Refused),
		Observing: f(metricset.Observing), Stuck: f(metricset.Stuck), Unenforced: f(metricset.Unenforced),
	}
	if limit := s.sum(metricset.Limit); limit.Value > 0 {
		g.Limit = limit
	}
	if share, ok := s.samples[metricset.CollectorShare.Name]; ok {
		g.CollectorShare = floatFigure(share.value*1e6, share.at)
	}
	return g, g.Limit.Known || g.Go.Known || g.Live.Known || g.Pressure.Known
}
