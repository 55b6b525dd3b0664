package diagnose

import (
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

func TestOOMKill(t *testing.T) {
	usageCheck(t, OOMKill, []usageCase{
		{"a pod", usageKilledPod, High},
		{"a report", usageReport("api", 1500, 250), High},
		{"only said", "It keeps getting OOM killed.", Medium},
		{"a cause is known", usageKilledPod + usageStat("anon", 20, "file", 230, "shmem", 225), usageMiss},
	})
}

func TestOtherEndsAreNoOOMKill(t *testing.T) {
	for text, want := range map[string]string{
		"It gets OOM killed.\nReason: Error\nExit Code: 137\nWarning Unhealthy 1m kubelet Liveness probe failed: timeout\n": "no OOM kill",
		"Reason: Evicted\nMessage: The node was low on resource: memory.\n":                                                 "no OOM kill",
		`{"OOMKilled":false,"ExitCode":137}`:                                                                                "nothing here shows",
	} {
		facts := formats.ReadText("paste", text)
		found := Diagnose(facts).Findings
		if situationOf(facts).end.killed() || len(found) == 0 || !strings.Contains(found[0].Summary, want) {
			t.Errorf("%q gives %+v", text, found)
		}
	}
}

func TestUndecidedEvidenceGetsCommands(t *testing.T) {
	if verdict := Diagnose(formats.ReadText("paste", "The limit is 512Mi.")); len(verdict.Next) == 0 {
		t.Errorf("the verdict is %+v", verdict)
	}
}
