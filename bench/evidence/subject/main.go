// Subject is a server that knows nothing of headroom and links no profiler. It loads a catalog, serves for a while, and
// then grows by one of the faults. The names of the faults' functions and types, and no others, have "stray" in them.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

const mib = 1 << 20

var (
	fault   = flag.String("fault", "buffers", "what grows")
	base    = flag.Int("base", 0, "MiB in the catalog")
	small   = flag.Int("small", 1<<20, "the most MiB of it that are small objects")
	most    = flag.Int("most", 1<<20, "MiB to grow by, unless it is killed first")
	pace    = flag.Duration("pace", 0, "how long it serves after each MiB")
	workers = flag.Int("workers", 1, "goroutines that grow at once, by a fault that has no global")
	calm    = flag.Duration("calm", time.Second, "how long it serves before and after")
)

type product struct {
	name  string
	image []byte
}

var (
	catalog = map[int]*product{}
	blobs   [][]byte
	reply   []byte
)

func main() {
	flag.Parse()
	if faults[*fault] == nil {
		log.Fatalf("there is no fault %q", *fault)
	}
	for loaded := range *base {
		if loaded >= *small {
			blobs = append(blobs, filled(mib))
			time.Sleep(2 * time.Millisecond)
			continue
		}
		for range mib / 600 {
			catalog[len(catalog)] = &product{"product " + strconv.Itoa(len(catalog)), filled(512)}
		}
		time.Sleep(2 * time.Millisecond)
	}
	serve(*calm)

	began := time.Now()
	var grown, done sync.WaitGroup
	done.Add(1)
	for range *workers {
		grown.Add(1)
		go strayWorker(faults[*fault](), began, &grown, &done)
	}
	grown.Wait()
	serve(*calm)
	done.Done()
	runtime.KeepAlive(reply)
	status, _ := os.ReadFile("/proc/self/status")
	_, resident, _ := strings.Cut(string(status), "RssAnon:")
	fmt.Println("resident", strings.Fields(resident + " 0")[0])
}

func strayWorker(grow func(), began time.Time, grown, done *sync.WaitGroup) {
	for range *most / *workers {
		grow()
		fmt.Println("grew", time.Since(began).Microseconds())
		serve(*pace)
	}
	grown.Done()
	done.Wait()
	runtime.KeepAlive(grow)
}

func serve(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(min(d, 5*time.Millisecond)) {
		reply = filled(64 << 10)
	}
}

func filled(size int) []byte {
	b := make([]byte, size)
	for i := 0; i < size; i += 4096 {
		b[i] = 1
	}
	return b
}
