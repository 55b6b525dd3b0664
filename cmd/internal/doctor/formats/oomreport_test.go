package formats

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const (
	oomCgroupSample = `api invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0, oom_score_adj=0
memory: usage 262144kB, limit 262144kB, failcnt 21
Memory cgroup stats for /a:
anon 1048576
file 0
Tasks state (memory values in pages):
[  pid  ]   uid  tgid total_vm      rss rss_anon rss_file rss_shmem pgtables_bytes swapents oom_score_adj name
[     12]     0    12    20000       32       16       16         0   630784        0             0 api
[     13]     0    13      100       16       16        0         0   630784        0          -998 Web Content
Memory cgroup out of memory: Killed process 12 (api) total-vm:1280000kB, anon-rss:1024kB, file-rss:1024kB, shmem-rss:0kB, UID:0
Tasks in /a are going to be killed due to memory.oom.group set
Memory cgroup out of memory: Killed process 13 (Web Content) total-vm:6400kB, anon-rss:1024kB, file-rss:0kB
`
	oomOldSample = `memory: usage 131072kB, limit 131072kB, failcnt 9
Memory cgroup stats for /pod: cache:0KB rss:1024KB rss_huge:0KB inactive_file:0KB active_file:0KB
Memory cgroup stats for /pod/b: cache:2048KB rss:1024KB rss_huge:0KB inactive_file:0KB active_file:0KB
[ pid ]   uid  tgid total_vm      rss nr_ptes nr_pmds swapents oom_score_adj name
[ 4001]     0  4001     1000      512      10       3        0           999 api
Killed process 4001 (api), UID 0, total-vm:4000kB, anon-rss:2048kB, file-rss:0kB
`
	oomHostSample = `cron invoked oom-killer: gfp_mask=0x140cca, order=0, oom_score_adj=0
active_anon:512 inactive_anon:512 isolated_anon:0
 mapped:1 shmem:256 pagetables:9
Node 0 active_anon:2048kB inactive_anon:2048kB
262400 pages RAM
256 pages reserved
Out of memory: Killed process 5 (api) total-vm:4000kB, anon-rss:2048kB, file-rss:0kB
`
)

func TestOOMReport(t *testing.T) {
	facts, _ := parse(openOOMReport, oomCgroupSample+oomOldSample+oomHostSample)
	if len(facts.Kills) != 3 {
		t.Fatalf("%d kills are found, want 3", len(facts.Kills))
	}
	largePages, old, host := facts.Kills[0], facts.Kills[1], facts.Kills[2]
	wantFigures(t, []evidence.Figure{largePages.Cgroup.Limit, largePages.Cgroup.Anonymous, largePages.Tasks[0].Resident, largePages.Tasks[0].Anonymous}, 256*mib, mib, 2*mib, mib)
	wantFigures(t, []evidence.Figure{old.Cgroup.Anonymous, old.Cgroup.Tmpfs, old.Tasks[0].Resident, old.Victim.Anonymous}, 2*mib, 2*mib, 2*mib, 2*mib)
	wantFigures(t, []evidence.Figure{host.Host.Total, host.Host.Anonymous, host.Host.Tmpfs}, 1024*mib, 3*mib, mib)
	if largePages.Tasks[1].Name != "Web Content" || !old.InCgroup || !host.OnHost || host.Invoker != "cron" {
		t.Errorf("the kills are %+v", facts.Kills)
	}
}

func FuzzOOMReport(f *testing.F) {
	fuzzParser(f, openOOMReport, oomCgroupSample, oomOldSample, oomHostSample)
}
