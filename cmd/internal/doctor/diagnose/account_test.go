package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

func TestAccount(t *testing.T) {
	const cycle = "gc 9 @9.0s 1%: 0.1+1+0.1 ms clock, 0.1+0/1/0+0.1 ms cpu, 190->200->120 MB, 200 MB goal, 2 MB stacks, 0 MB globals, 2 P\n"
	for text, want := range map[string]string{
		usageKilledPod:         "",
		usageKilledPod + cycle: "live heap 120, garbage 80, stacks 2, unknown 54",
		usageReport("api", 1300, 20, "git", 240, 230):                           "the program 20, other processes 230, unknown 6",
		usageStat("anon", 20, "file", 200, "shmem", 50, "kernel", 5, "sock", 5): "processes 20, cache 150, tmpfs 50, kernel 10",
	} {
		var parts []string
		for _, part := range Diagnose(formats.ReadText("paste", text)).Account.Parts {
			parts = append(parts, fmt.Sprint(part.Name, " ", part.Bytes>>20))
		}
		if got := strings.Join(parts, ", "); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestAccountOfGoStaysWithinWhatIsResident(t *testing.T) {
	const cycle = "gc 9 @9.0s 1%: 0.1+1+0.1 ms clock, 0.1+0/1/0+0.1 ms cpu, 190->208->120 MB, 200 MB goal, 2 MB stacks, 0 MB globals, 2 P\n"
	if a := Diagnose(formats.ReadText("paste", cycle+usageStat("anon", 200, "file", 0))).Account; a.Use() != 200<<20 {
		t.Errorf("200 MiB is in use, but got %+v", a)
	}
}
