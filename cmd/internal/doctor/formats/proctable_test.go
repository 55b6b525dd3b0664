package formats

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func TestProcTable(t *testing.T) {
	for _, text := range []string{
		"PID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND\n 7 app 20 0 1,5g 2048 1024 S 0,0 0,1 0:00.02 api",
		"7 app  20 0 1.5g 2.0m 1024 S 0.0 0.1 0:00.02 api",
		"app  7 0.0 0.1 1572864 2048 ? Ssl 10:01 0:00 /srv/api --token=secret",
		"PID COMMAND VSZ RSS\n7 \\_ ./api -v 1572864 2048",
	} {
		facts, _ := parse(openProcTable, text)
		if len(facts.Processes) != 1 || facts.Processes[0].Name != "api" || facts.Processes[0].PID != 7 {
			t.Fatalf("%q gives %+v", text, facts.Processes)
		}
		wantFigures(t, []evidence.Figure{facts.Processes[0].Virtual, facts.Processes[0].Resident}, 1536*mib, 2*mib)
	}
}

func FuzzProcTable(f *testing.F) {
	fuzzParser(f, openProcTable, "PID RSS CMD\n1 20 api", "7 app  20 0 1.5g 2.0m 1024 S 0.0 0.1 0:00.02 api")
}
