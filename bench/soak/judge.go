package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/testenv/harness"
)

// A result is all that the judge sees.
type result struct {
	length, longLife time.Duration
	share, flags     history
	brokeOff         error
}

// A history is what became of one server.
type history struct {
	name     string
	counts   map[counter]int64
	readings []reading // of the long life, after the warm-up
	peak     float64
}

func (s *server) history() history { return history{s.name, s.snapshot(), s.readings, s.peak} }

// The least work, for each minute, that gives a run a meaning: under a tenth of what is offered.
const (
	leastUploads = 30
	leastAnswers = 600
)

// judge returns a verdict for each target. One that nothing put to the test is missed.
func judge(r result) []harness.Verdict {
	minutes := r.length.Minutes()
	verdicts := []harness.Verdict{
		history{name: "both"}.judge("one unbroken life is half of the run", r.brokeOff == nil && r.longLife >= r.length/2,
			"%v of %v", r.longLife.Round(time.Second), r.length.Round(time.Second)),
		r.share.enough(uploaded, int64(leastUploads*minutes), inPieces, fullDisks, noSpace),
		r.flags.enough(answered, int64(leastAnswers*minutes), shed),
		r.share.never("every acknowledged upload downloads with its hash", lost, uploaded, downloaded),
		r.share.never("deleted files stay deleted", reappeared, deleted),
		r.share.never("no half-file is listed", halfFile, abandoned, audits),
		r.share.never("the database is sound after each kill", corrupt, checked),
		r.flags.never("every 200 is the right answer", wrongAnswer, answered),
	}
	for _, h := range []history{r.share, r.flags} {
		ends := h.never("no unplanned kill or exit", died, kills, resizes)
		ends.Figure += fmt.Sprintf("; use reached %.0f%% of a limit", 100*h.peak)
		verdicts = append(verdicts, ends,
			h.judge("only documented refusals", h.counts[undocumented] == 0, "%d others; %s", h.counts[undocumented], h.list(shed, noSpace, cut)),
			h.never("service resumes", stalled, resumed),
			h.never("the recording of each kill opens", unreadable, opened))
		for _, g := range gauges {
			verdicts = append(verdicts, g.judge(h))
		}
	}
	return verdicts
}

// never is met if the fault never happened, and each of the trials did.
func (h history) never(goal string, fault counter, trials ...counter) harness.Verdict {
	return h.judge(goal, h.counts[fault] == 0 && h.each(trials), "faults: %d; %s", h.counts[fault], h.list(trials...))
}

func (h history) enough(work counter, least int64, others ...counter) harness.Verdict {
	return h.judge(fmt.Sprintf("at least %d %s", least, work), h.counts[work] >= least && h.each(others), "%s, %s", h.list(work), h.list(others...))
}

func (h history) judge(target string, met bool, format string, args ...any) harness.Verdict {
	v := harness.Judge(target, met, format, args...)
	v.Workload = h.name
	return v
}

func (h history) each(counters []counter) bool {
	return !slices.ContainsFunc(counters, func(c counter) bool { return h.counts[c] == 0 })
}

func (h history) list(counters ...counter) string {
	var parts []string
	for _, c := range counters {
		parts = append(parts, fmt.Sprintf("%s: %d", c, h.counts[c]))
	}
	return strings.Join(parts, ", ")
}
