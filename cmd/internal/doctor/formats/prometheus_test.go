package formats

import (
	"math"
	"testing"
)

const promRuntimeSample = `# TYPE go_memstats_sys_bytes gauge
go_gc_gomemlimit_bytes{pod="a"} 9.223372036854776e+18
go_memstats_sys_bytes{pod="a"} 1.2e+07
go_memory_classes_total_bytes{pod="b"} 5e+07
process_resident_memory_bytes{pod="a"} NaN
go_memstats_sys_bytes{pod="a"} 2e+07 1700000000000
`

const promContainerSample = `container_memory_usage_bytes{container="app"} 900
container_memory_usage_bytes{container="POD"} 5
container_memory_working_set_bytes{container="app"} 300
container_spec_memory_limit_bytes{container="app"} 1000
`

func TestPrometheusScrapesAndSeries(t *testing.T) {
	facts, _ := parse(openPrometheus, promRuntimeSample)
	r := facts.Runtime
	if len(r) != 3 || r[0].Sys.Value != 12e6 || r[0].MemoryLimit.Value != math.MaxInt64 || r[0].Resident.Known ||
		r[1].Series != r[0].Series || r[1].Time.Unix() != 17e8 || r[2].Sys.Value != 5e7 {
		t.Errorf("got %+v", r)
	}
}

func TestPrometheusContainers(t *testing.T) {
	facts, _ := parse(openPrometheus, promContainerSample)
	if len(facts.Cgroups) != 1 || facts.Cgroups[0].InactiveFile.Value != 600 || facts.Limits[0].Bytes != 1000 {
		t.Errorf("got %+v", facts)
	}
}

func FuzzPrometheus(f *testing.F) {
	fuzzParser(f, openPrometheus, promRuntimeSample, promContainerSample, promGovernorSample)
}
