package main

import (
	"fmt"

	"github.com/headroom/headroom/bench/doctor/witness"
	"github.com/headroom/headroom/internal/testenv"
)

const mib = 1 << 20

// A form is a published case before or after its fix.
type form struct {
	name, form string
	known      string // the kind that the doctor should put first
	function   string // and the function, if the cause has one
	trial      trial
	// retry, if set, is the pattern of what is kept of the same work in a larger container, which is what one tries after a kill.
	retry string
	// cached says that it fills its container with file cache. With memory.stat the verdict is then page_cache, which
	// is no fault either, and known is judged without it.
	cached bool
	// alone lists parts of the evidence, as patterns, that the published account found the cause with.
	alone [][]string
}

func forms() []form {
	vectors := func(peer string, limit int64) trial {
		job := fmt.Sprintf(`{"Workload":"import","Peer":%q,"Scale":2,"Passes":3}`, peer)
		return trial{program: program{pkg: "bench/subject"}, args: []string{job}, limit: limit}
	}
	inFlight := func(workload, peer string) trial {
		job := fmt.Sprintf(`{"Workload":%q,"Peer":%q,"Scale":2,"Seed":1,"Socket":"$DIR/http"}`, workload, peer)
		return trial{program: program{pkg: "bench/inflight/subject"}, args: []string{job}, limit: 6144 * mib}
	}
	flags := func(peer string) trial {
		t := inFlight("flags", peer)
		t.load = loadFlags
		return t
	}
	// The live heap ends at over 400 MiB.
	sweep := func(tags string, env ...string) trial {
		return trial{program: program{pkg: "bench/sweep", tags: tags}, args: []string{"-n=1500"}, env: env, limit: 2048 * mib}
	}
	share := func(pkg string, args ...string) trial {
		env := []string{witness.PortVariable + "=4001", "PS_SHARED_SECRET=" + shareToken, "HEADROOM_SHARE_TOKEN=" + shareToken, "TMPDIR=" + testenv.DiskDir}
		return trial{program: program{pkg: pkg}, args: args, env: env, limit: 256 * mib, load: loadUploads}
	}
	return []form{
		{name: "import", form: "before", known: "gc_headroom", trial: vectors("default", 308*mib), retry: "gc.log"},
		{name: "import", form: "after", known: "healthy", trial: vectors("headroom", 308*mib)},
		{name: "sweep", form: "before", known: "gc_thrash", trial: sweep("", "GOMEMLIMIT=300MiB")},
		{name: "sweep", form: "after", known: "healthy", trial: sweep("auto")},
		{name: "backup", form: "before", known: "alloc_churn", function: "garbage.get", trial: inFlight("backup", "make"), alone: [][]string{{"heap-*"}}},
		{name: "backup", form: "after", known: "healthy", trial: inFlight("backup", "bufpool")},
		{name: "flags", form: "before", known: "alloc_churn", function: "gzipResponse.Write", trial: flags("new-writer"), alone: [][]string{{"heap-*"}, {"trace-*"}}},
		{name: "flags", form: "after", known: "healthy", trial: flags("httpcompress")},
		// It can be killed before its first profile.
		{name: "share", form: "before", known: "large_allocation", function: "main.upload", trial: share("bench/doctor/wholeform"), retry: "heap-*"},
		{name: "share", form: "after", known: "healthy", cached: true, trial: share("share/cmd/headroom-share", "--db=/data/store.db", "--listen=127.0.0.1:4001")},
	}
}
