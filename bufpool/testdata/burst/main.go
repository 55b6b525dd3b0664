// Command burst asks a pool with no budget for 768 MiB at once, and holds each buffer for as long as -hold says.
// With HEADROOM=off nothing holds it back.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"runtime"
	"sync"
	"time"

	_ "github.com/headroom/headroom/auto"
	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/internal/testenv/pages"
)

func main() {
	hold := flag.Duration("hold", 0, "how long each buffer is held")
	heap := flag.Int("heap", 0, "MiB of live heap beside the pool")
	flag.Parse()

	live := make([]byte, *heap<<20)
	pages.Touch(live)
	pool := bufpool.New(bufpool.Options{})
	var wg sync.WaitGroup
	for i := range 96 {
		wg.Go(func() {
			buf, err := pool.Get(context.Background(), (1+i%16)<<20-512<<10)
			if err != nil {
				log.Fatal(err)
			}
			defer buf.Release()
			pages.Touch(buf.Bytes())
			time.Sleep(*hold)
		})
	}
	wg.Wait()
	runtime.KeepAlive(live)
	fmt.Printf("%+v\n", pool.Stats())
}
