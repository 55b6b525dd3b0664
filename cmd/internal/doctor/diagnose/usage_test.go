package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

// A usageCase is a paste, and how sure a rule should be of it.
type usageCase struct {
	name, text string
	want       Confidence
}

// usageMiss marks a near miss, of which a rule may at most give a hint.
const usageMiss Confidence = -1

const usageKilledPod = "Last State: Terminated\n  Reason: OOMKilled\n  Exit Code: 137\nLimits:\n  memory: 256Mi\n"

func usageCheck(t *testing.T, kind Kind, cases []usageCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			found := Diagnose(formats.ReadText("paste", c.text)).Findings
			if c.want != usageMiss && (len(found) == 0 || found[0].Kind != kind || found[0].Confidence != c.want) {
				t.Errorf("found %+v, want %s first at confidence %d", found, kind, c.want)
			}
			for _, f := range found {
				if c.want == usageMiss && f.Kind == kind && f.Confidence > Low {
					t.Errorf("found %+v", f)
				}
			}
		})
	}
}

// usageStat writes the files of a 256 MiB cgroup from pairs of a key and a size in MiB.
func usageStat(pairs ...any) string {
	var text strings.Builder
	text.WriteString("memory.max: 268435456\n")
	for i := 0; i < len(pairs); i += 2 {
		fmt.Fprintln(&text, pairs[i], pairs[i+1].(int)<<20)
	}
	return text.String()
}

// usageReport writes the report of a kill in a 256 MiB cgroup from each task's name, virtual and resident MiB.
func usageReport(tasks ...any) string {
	var text strings.Builder
	text.WriteString("memory: usage 262144kB, limit 262144kB, failcnt 1\n[  pid  ] uid tgid total_vm rss pgtables_bytes swapents oom_score_adj name\n")
	for i := 0; i < len(tasks); i += 3 {
		fmt.Fprintf(&text, "[ %d] 0 %[1]d %d %d 4096 0 0 %s\n", 10+i, tasks[i+1].(int)*256, tasks[i+2].(int)*256, tasks[i])
	}
	return text.String()
}
