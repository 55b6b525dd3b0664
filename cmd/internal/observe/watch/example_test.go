package watch_test

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/watch"
	"github.com/headroom/headroom/internal/recording"
)

func ExampleLines() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	run, err := recording.Create(dir, recording.Header{Started: time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC), Program: "api", PID: 7}, 0)
	if err != nil {
		log.Fatal(err)
	}
	const mib = 1 << 20
	_ = run.Add(&recording.Sample{
		Limit: 512 * mib, Go: 100 * mib, Native: 20 * mib, Kernel: 2 * mib,
		Resident: 130 * mib, WorkingSet: 300 * mib, Heap: 90 * mib, Live: 60 * mib,
	})
	_ = run.Close(&recording.End{Gone: true})

	address, _ := watch.Parse([]string{dir}, nil)
	target, err := address.Open(0)
	if err != nil {
		log.Fatal(err)
	}
	defer target.Close()
	if err := watch.Lines(context.Background(), target, os.Stdout, watch.Options{Interval: time.Second}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// # api (PID 7)
	// # Heap 90 MiB: 60 MiB live + 30 MiB new or garbage
	// # RSS 130 MiB: heap + 10 MiB runtime and stacks + 20 MiB outside Go + 10 MiB mapped files
	// # Working set 300 MiB: 120 MiB this process + 2 MiB kernel + 178 MiB active cache; what kubectl top shows
	// # In use 122 MiB: working set less cache; this is what gets it killed
	// time=2026-03-01T03:00:00.000Z use=122MiB limit=512MiB working_set=300MiB rss=130MiB heap=90MiB live=60MiB outside_go=20MiB kernel=2MiB
	// # exited with status 0
}
