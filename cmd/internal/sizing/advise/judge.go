package advise

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

const (
	tightShare   = 0.90 // of the limit, from which a peak is too tight
	nearShare    = 0.80 // of a limit, from which thrashing is blamed on it
	worthShare   = 0.80 // of a setting, above which a smaller one is not worth the change
	raiseFactor  = 1.5  // after a kill or thrash, when the need is unknown: the limit cut the peak off
	requestSlack = 1.1  // of a request above the usual peak
	leastMargin  = 32 * bytesize.MiB

	thrashShare   = 0.25 // of the CPU in collection: all that the collector's own workers take
	thrashRate    = 3    // collections a second
	thrashFaults  = 50   // major faults a second
	thrashStalled = 0.10

	leastSamples = 10 // a pod
	leastRuns    = 3  // of a job
)

// A judgement is the advice for one container as it forms.
type judgement struct {
	*usage
	options  Options
	findings []Finding
	least    float64 // the limit that trouble calls for
	held     bool    // nothing may be lowered, and no limit set
}

func judge(u *usage, o Options, partial bool) Container {
	j := judgement{usage: u, options: o}
	j.findKills()
	j.findThrash()
	j.findGrowth()
	j.findTightness()
	j.findUncertainty(partial)
	advice := j.size()
	if len(j.findings) == 0 {
		j.add(Fits, "its peak of %s suits its settings", size(u.peak))
	}
	slices.SortStableFunc(j.findings, func(a, b Finding) int { return a.Kind.rank() - b.Kind.rank() })
	return Container{
		Verdict: j.findings[0].Kind, Findings: j.findings, Advice: advice,
		Replicas: u.running, Pods: u.pods, HistoryHours: u.history.Hours(), SawStart: u.sawStart,
		Limit: u.limit.bytes(), PodLimit: u.podLimit, Request: u.request.bytes(),
		Peak: optionalFloat{u.peak, u.peak > 0}.bytes(), Typical: optionalFloat{u.typical, u.peak > 0}.bytes(),
		Kills: optionalFloat{float64(u.kills), u.killsKnown || u.kills > 0}.bytes(), GrowthPerDay: int64(u.growth),
	}
}

func (j *judgement) add(kind Verdict, format string, args ...any) {
	j.findings = append(j.findings, Finding{kind, fmt.Sprintf(format, args...)})
}

// addNoShrink adds a finding that forbids shrinking.
func (j *judgement) addNoShrink(kind Verdict, format string, args ...any) {
	j.held = true
	j.add(kind, format, args...)
}

func (j *judgement) findKills() {
	switch times := tty.Count(j.kills, "time"); {
	case j.kills == 0:
	case j.limit.value == 0:
		j.addNoShrink(Killed, "OOM-killed at least %s, with no limit known: its node may have run out of memory, or its pod has a limit", times)
	case j.killedUnder > 0 && j.killedUnder < j.limit.value:
		j.addNoShrink(Killed, "OOM-killed at least %s under an earlier limit of %s, and not since it was raised", times, size(j.killedUnder))
	default:
		j.least = j.limit.value * raiseFactor
		j.addNoShrink(Killed, "OOM-killed at least %s; it needs more than its limit, and the history cannot tell how much", times)
	}
}

func (j *judgement) findThrash() {
	s := j.signals
	var collector string
	switch {
	case s[gcShare].value >= thrashShare:
		collector = fmt.Sprintf("the collector took %.0f%% of the CPU", s[gcShare].value*100)
	case s[gcLimiter].value > 0:
		collector = "the runtime had to cap the collector's CPU"
	case s[gcRate].value >= thrashRate:
		collector = fmt.Sprintf("the collector ran %.0f times a second", s[gcRate].value)
	}
	near := func(limit float64) bool { return limit > 0 && j.peak >= nearShare*limit }
	full := near(j.limit.value) || j.beside > 0 && j.peak+j.beside >= nearShare*j.limit.value
	soft := s[goMemoryLimit].value
	switch {
	case collector == "":
	case full || near(soft) && soft >= 0.7*j.limit.value:
		j.least = max(j.least, j.limit.value*raiseFactor)
		j.addNoShrink(Thrashing, "%s with memory near the limit", collector)
	case near(soft):
		j.addNoShrink(Thrashing, "%s at a GOMEMLIMIT of %s, far below the limit: raise that first", collector, size(soft))
	case s[gcShare].value >= thrashShare || s[gcLimiter].value > 0:
		j.addNoShrink(Thrashing, "%s though memory is to spare: raise GOGC or GOMEMLIMIT, or allocate less", collector)
	}

	switch {
	case !full:
		return
	case s[stalled].value >= thrashStalled:
		j.addNoShrink(Thrashing, "it waited for memory %.0f%% of the time, near its limit", s[stalled].value*100)
	case s[majorFaults].value >= thrashFaults:
		j.addNoShrink(Thrashing, "it read back %.0f dropped pages a second, near its limit", s[majorFaults].value)
	default:
		return
	}
	j.least = max(j.least, j.limit.value*raiseFactor)
}

func (j *judgement) findGrowth() {
	if j.growth == 0 {
		return
	}
	var outlook string
	if room := j.limit.value - j.latest; room > 0 && room/j.growth < 365 {
		outlook = ", which reaches the limit in about " + formatSpan(time.Duration(room/j.growth*float64(day)).Round(time.Hour)+time.Hour)
	}
	j.addNoShrink(Growing, "it grows by %s a day%s; if that is a leak, more memory only delays the kill", size(j.growth), outlook)
}

func (j *judgement) findTightness() {
	limit := j.limit.value
	switch {
	case limit == 0 || j.peak+j.beside < tightShare*limit:
	case j.beside > 0:
		j.least = max(j.least, j.neededLimit())
		j.addNoShrink(TooTight, "the peaks in its pod add up to %s, %.0f%% of the pod's limit", size(j.peak+j.beside), 100*(j.peak+j.beside)/limit)
	case j.anonymous.known && j.anonymous.value < 0.5*j.peak && len(j.findings) == 0:
		j.addNoShrink(Unsure, "it fills its limit, but only %s is its own memory: the rest is file cache or tmpfs", size(j.anonymous.value))
	default:
		j.least = max(j.least, j.neededLimit())
		j.addNoShrink(TooTight, "its peak of %s is %.0f%% of the limit", size(j.peak), 100*j.peak/limit)
	}
}

// findUncertainty names each reason why the peak may not be the need.
func (j *judgement) findUncertainty(partial bool) {
	if j.peak == 0 {
		j.addNoShrink(Unsure, "there is no sample of its memory")
		return
	}
	if j.running == 0 && !j.periodic && !j.init && j.kills == 0 {
		j.held, j.least, j.findings = true, 0, nil
		j.add(Gone, "it has no running pod")
		return
	}
	doubt := func(applies bool, format string, args ...any) {
		if applies {
			j.addNoShrink(Unsure, format, args...)
		}
	}
	doubt(partial, "an answer from Prometheus was partial")
	doubt(j.history < j.options.MinHistory, "too little history: %s of %s", formatSpan(max(j.history, time.Hour)), formatSpan(j.options.MinHistory))
	doubt(j.periodic && j.pods < leastRuns, "too little history: %s of %d", tty.Count(j.pods, "run"), leastRuns)
	doubt(j.samples < leastSamples*float64(j.pods), "its runs are too brief for scrapes to catch their peak")
	doubt(!j.sawStart, "never seen starting up, when it may need more")
	doubt(j.killedBefore && j.kills == 0, "it was OOM-killed before the window")
	doubt(j.sigkilled && j.kills == 0 && !j.killedBefore, "it ended with status 137, which may be an OOM kill that was not marked as one")
	doubt(!j.killsKnown && j.kills == 0, "its kills are unknown, with no %s", restartsMetric)
	doubt(j.unexplainedStops > 0, "it restarted %s, and no %s says why", tty.Count(j.unexplainedStops, "time"), lastEndingMetric)
	doubt(j.beside > 0, "it shares its pod's limit with other containers")
	doubt(!j.limit.known, "its limit is unknown")
}
