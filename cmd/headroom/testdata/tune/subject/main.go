// Subject is the program that the tests tune. It holds a live heap and makes garbage, as a job or as a server.
package main

import (
	"bytes"
	"expvar"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom"
)

const blockSize = 64 << 10

var (
	live    = flag.Int("live", 24, "MiB to hold")
	garbage = flag.Int("garbage", 4, "MiB to allocate and drop")
	ignore  = flag.Bool("ignore", false, "overrule GOMEMLIMIT")
	govern  = flag.Bool("govern", false, "start the governor")
	expect  = flag.String("expect", "", "fail unless the input is this line")
	hang    = flag.String("hang", "", "under a GOMEMLIMIT, write the PID to this file and wait")
	serve   = flag.String("serve", "", "listen at this address")

	held [][]byte
	sink atomic.Pointer[[]byte]
)

func main() {
	flag.Parse()
	if *ignore {
		debug.SetMemoryLimit(math.MaxInt64)
	}
	if *govern {
		if _, err := headroom.Start(headroom.Options{}); err != nil {
			log.Fatal(err)
		}
	}
	if input, _ := io.ReadAll(os.Stdin); string(bytes.TrimSpace(input)) != *expect {
		log.Fatalf("the input is %q", input)
	}
	if *hang != "" && os.Getenv("GOMEMLIMIT") != "" {
		if err := os.WriteFile(*hang, []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600); err != nil {
			log.Fatal(err)
		}
		time.Sleep(5 * time.Minute)
	}
	for range *live << 20 / blockSize {
		held = append(held, block())
	}
	for range *garbage << 20 / blockSize {
		sink.Store(new(block()))
	}
	fmt.Println("the subject's own output")
	if *serve != "" {
		mux := http.NewServeMux()
		mux.Handle("/debug/vars", expvar.Handler())
		mux.HandleFunc("/work", func(http.ResponseWriter, *http.Request) { sink.Store(new(block())) })
		mux.HandleFunc("/exit", func(http.ResponseWriter, *http.Request) { log.Fatal("asked to exit") })
		log.Fatal(http.ListenAndServe(*serve, mux))
	}
}

func block() []byte { return bytes.Repeat([]byte{1}, blockSize) }
