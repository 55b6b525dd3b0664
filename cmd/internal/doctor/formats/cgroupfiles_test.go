package formats

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const (
	cgroupV1Sample = "cache 1\nrss 1\nhierarchical_memory_limit 9223372036854771712\ntotal_cache 900\ntotal_rss 50\ntotal_inactive_file 100\ntotal_active_file 200\n"
	cgroupV2Sample = `$ cat memory.{max,swap.max,current}
268435456
0
1000
/sys/fs/cgroup/memory.stat:anon 10
/sys/fs/cgroup/memory.stat:file 900
/sys/fs/cgroup/memory.stat:shmem 400
==> memory.events <==
oom_kill 2
some avg10=12.50 avg60=3.00 avg300=1.00 total=5
anon 20
file 800
`
)

func TestCgroupFiles(t *testing.T) {
	facts, _ := parse(openCgroupFiles, cgroupV1Sample)
	c := facts.Cgroups[0]
	wantFigures(t, []evidence.Figure{c.Anonymous, c.Cache, c.Tmpfs, c.Limit}, 50, 300, 600, -1)

	facts, _ = parse(openCgroupFiles, cgroupV2Sample)
	c = facts.Cgroups[0]
	wantFigures(t, []evidence.Figure{c.Limit, c.Current, c.Anonymous, c.Cache, c.Kills, c.SomeStall, facts.Cgroups[1].Anonymous}, 256*mib, 1000, 10, 500, 2, 1250, 20)

	for _, text := range []string{"268435456", "max 3", "$ cat memory.max\nmax\n", oomCgroupSample} {
		if facts, found := parse(openCgroupFiles, text); found {
			t.Errorf("%q gives %+v", text, facts.Cgroups)
		}
	}
}

func FuzzCgroupFiles(f *testing.F) { fuzzParser(f, openCgroupFiles, cgroupV1Sample, cgroupV2Sample) }
