package formats

import (
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const promGovernorSample = `headroom_gc_cpu_utilization_ratio 0.25
headroom_heap_live_bytes 90
headroom_memory_cache_bytes 300
headroom_memory_limit_bytes{source="cgroup-v2"} 1000
headroom_memory_usage_bytes{kind="go"} 200
headroom_memory_usage_bytes{kind="kernel"} 20
headroom_memory_usage_bytes{kind="native"} 150
headroom_memory_usage_bytes{kind="others"} 80
headroom_memory_usage_bytes{kind="tmpfs"} 50
headroom_pool_memory_usage_bytes{pool="a",state="idle"} 1
headroom_pool_memory_usage_bytes{pool="a",state="used"} 2
headroom_pool_memory_usage_bytes{pool="kind=\"go\"}",state="used"} 4
headroom_pressure_level 1
`

func TestGovernorInEverySpelling(t *testing.T) {
	for name, spelling := range map[string]*strings.Replacer{
		"prommetrics": strings.NewReplacer(),
		"otelmetrics": strings.NewReplacer("{kind", `{otel_scope_name="x",headroom_memory_kind`, "{pool", "{headroom_pool_name", ",state", ",headroom_pool_state"),
		"no suffixes": strings.NewReplacer("_bytes", "", "_ratio", ""),
		"dots":        strings.NewReplacer("headroom_memory_usage_bytes{kind", `{"headroom.memory.usage","headroom.memory.kind"`, "headroom_heap_live_bytes", `{"headroom.heap.live_bytes"}`),
		"promtool":    strings.NewReplacer("} ", `, job="api"} => `, "_bytes ", `_bytes{job="api"} => `, "_ratio ", `_ratio{job="api"} => `, "_level ", `_level{job="api"} => `),
	} {
		facts := ReadText("paste", spelling.Replace(promGovernorSample+promGovernorSample))
		if len(facts.Governors) != 2 || len(facts.Limits) != 1 || facts.Limits[0].Bytes != 1000 {
			t.Fatalf("%s: got %+v", name, facts)
		}
		g := facts.Governors[1]
		if g.Use() != 500 || g.Native.Value != 150 || g.Pooled.Value != 7 || g.CollectorShare.Value != 250_000 || !g.Short() || facts.Runtime[1].Live.Value != 90 {
			t.Errorf("%s: got %+v", name, g)
		}
	}
}

func TestGovernorCutShort(t *testing.T) {
	part, _, _ := strings.Cut(promGovernorSample, `headroom_memory_usage_bytes{kind="native"}`)
	if facts := ReadText("paste", part); len(facts.Limits) != 1 || len(facts.Cgroups)+len(facts.Processes) > 0 {
		t.Errorf("two kinds pass for all of the use: %+v", facts)
	}
	if facts := ReadText("paste", promGovernorSample+part); len(facts.Governors) != 1 || facts.Governors[0].Use() != 500 {
		t.Errorf("the whole scrape is not the one that counts: %+v", facts.Governors)
	}
}

func TestGovernorOfSeveralProcesses(t *testing.T) {
	pod := func(name string) string {
		return strings.NewReplacer("} ", `,pod="`+name+`"} `, "_bytes ", `_bytes{pod="`+name+`"} `, "_ratio ", `_ratio{pod="`+name+`"} `,
			"_level ", `_level{pod="`+name+`"} `).Replace(promGovernorSample)
	}
	facts := ReadText("paste", pod("a")+strings.Replace(pod("b"), " 1000", " 600", 1)+pod("c"))
	if len(facts.Governors) != 1 || len(facts.Runtime) != 1 || facts.Limits[0].Bytes != 600 || !strings.Contains(facts.Sources[1].Problem, `pod="b"`) {
		t.Errorf("got %+v", facts)
	}
}

func TestGovernorOnAMachineWithRoom(t *testing.T) {
	facts := ReadText("paste", strings.NewReplacer("cgroup-v2", "host", "_level 1", "_level 0").Replace(promGovernorSample))
	if facts.Limits[0].Kind != evidence.HostLimit || len(facts.Cgroups) > 0 {
		t.Errorf("got %+v", facts)
	}
}
