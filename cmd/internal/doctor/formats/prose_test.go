package formats

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func TestProseLimits(t *testing.T) {
	for _, text := range []string{"The memory limit is 512Mi.", "with `MemoryMax=512M`", "docker run -m 512m app", "in a 512 MB container", "the pod has 512MiB", "limited to 0.5 GiB"} {
		wantLimit(t, openProse, text, 512*mib, evidence.SaidLimit)
	}
	wantLimit(t, openProse, "on a 1 GB VPS", 1024*mib, evidence.HostLimit)
	for _, text := range []string{"GOMEMLIMIT is 512MiB", "the upload limit is 512 MB", "a soft memory limit of 512MiB", "it uses 512 MB", "the CPU limit is 500m"} {
		wantLimit(t, openProse, text, 0, 0)
	}
}

func TestProseNamesTheGoProgram(t *testing.T) {
	for _, text := range []string{"Our Go service `api` dies", "api is the Go program", "api (Go) starts them", "`api` is written in Go"} {
		if facts, _ := parse(openProse, text); len(facts.GoPrograms) == 0 || facts.GoPrograms[0].Text != "api" {
			t.Errorf("%q gives %+v", text, facts.GoPrograms)
		}
	}
}

func TestProseKills(t *testing.T) {
	for text, want := range map[string]bool{
		"It keeps getting OOM killed":                 true,
		"api.service: Failed with result 'oom-kill'.": true,
		"It has never been OOM-killed":                false,
		"Is it going to be OOMKilled?":                false,
	} {
		if facts, _ := parse(openProse, text); (len(facts.Containers) > 0) != want {
			t.Errorf("%q gives %+v", text, facts.Containers)
		}
	}
}

func FuzzProse(f *testing.F) {
	fuzzParser(f, openProse, "The limit is 512Mi.", "Our Go service `api` was OOM-killed")
}
