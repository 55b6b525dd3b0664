package record

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/recording"
)

const (
	// DefaultTerminationLog is where Kubernetes looks for a container's termination message.
	DefaultTerminationLog = "/dev/termination-log"
	maxTerminationMessage = 4096 // bytes that Kubernetes keeps

	// verdictTimeout is the longest that a start or an end waits for a verdict.
	verdictTimeout = 5 * time.Second
)

// An outcome is a run that is over.
type outcome struct {
	dir string // "" if it could not be recorded

	inMemory *recording.Timeline
	died     bool // the program, or a process beside it, for lack of memory
}

// verdict returns the doctor's, for a person. Without the recording it goes by the few samples that were remembered.
func (e outcome) verdict() string {
	if e.dir != "" {
		if text := verdictOn(e.dir); text != "" {
			return text
		}
	}
	return verdictOf(evidence.OfTimeline("memory", e.inMemory))
}

// verdictOn returns "" if the run cannot be read in time.
func verdictOn(dir string) string { return diagnoseRun(dir, verdictOf) }

// faultIn is for a run that may have ended on purpose. It returns the verdict only if that names a likely fault.
func faultIn(dir string) string {
	if dir == "" {
		return ""
	}
	return diagnoseRun(dir, func(facts *evidence.Facts) string {
		if found := diagnose.Diagnose(facts).Findings; len(found) == 0 || found[0].Kind == diagnose.Healthy || found[0].Confidence == diagnose.Low {
			return ""
		}
		return verdictOf(facts)
	})
}

func diagnoseRun(dir string, judge func(*evidence.Facts) string) string {
	ctx, cancel := context.WithTimeout(context.Background(), verdictTimeout)
	defer cancel()
	var text string
	if !runWithTimeout(verdictTimeout, func() {
		if facts, err := input.Read(ctx, []string{dir}, input.Options{}); err == nil {
			text = judge(facts)
		}
	}) {
		return ""
	}
	return text
}

func verdictOf(facts *evidence.Facts) string {
	if !facts.Usable() {
		return ""
	}
	var text strings.Builder
	_ = report.Diagnosis{Verdict: diagnose.Diagnose(facts)}.WriteText(&text, tty.StyleFor(&text, os.Getenv)) // a Builder takes all
	return text.String()
}

// lastVerdict returns the verdict on the run that a start of program follows, if that run died.
func lastVerdict(dir, program string) string {
	var last recording.Run
	var found bool
	if !runWithTimeout(diskTimeout, func() {
		last, found = recording.Previous(dir, recording.Header{Program: program, Outside: true})
	}) || !found || !last.Died {
		return ""
	}
	verdict := verdictOn(last.Dir)
	if verdict == "" {
		return ""
	}
	return fmt.Sprintf("headroom: the last run of %s ended short of memory at %s, after %s; its recording is %s\n%s",
		tty.Safe(program), last.Ended().UTC().Format(time.RFC3339), recording.Clock(last.Lasted), tty.Safe(last.Dir), verdict)
}

// A terminationLog is shared with the program, whose own message is never replaced.
type terminationLog struct {
	path string
	ours string // what we last wrote
}

// write replaces the message with as many whole lines of text as fit.
func (l *terminationLog) write(text string) {
	if len(text) > maxTerminationMessage {
		text = text[:strings.LastIndexByte(text[:maxTerminationMessage], '\n')+1]
	}
	if l.path == "" || text == l.ours {
		return
	}
	path, written := l.path, false
	if runWithTimeout(diskTimeout, func() {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxTerminationMessage {
			return
		}
		// Outside Kubernetes the file may still hold what an earlier start of ours wrote.
		if now, err := os.ReadFile(path); err == nil && (len(now) == 0 || strings.HasPrefix(string(now), "headroom: ")) {
			written = os.WriteFile(path, []byte(text), 0o600) == nil
		}
	}) && written {
		l.ours = text
	}
}
