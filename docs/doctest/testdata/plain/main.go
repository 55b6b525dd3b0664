// Plain stands in for the manual's programs that do not import auto: a job or, if SERVE gives an address, a server.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	live    = flag.Int("live", 16, "MiB to hold")
	garbage = flag.Int("garb", 32, "MiB to allocate and drop")

	held [][]byte
	sink atomic.Pointer[[]byte]
)

func block() []byte { return bytes.Repeat([]byte{1}, 64<<10) }

func main() {
	time.AfterFunc(10*time.Minute, func() { log.Fatal("left behind by a test that was killed") })
	flag.Parse()
	for range *live * 16 {
		held = append(held, block())
	}
	// A server too, so that its heap has reached its usual size.
	for range *garbage * 16 {
		sink.Store(new(block()))
	}
	if os.Getenv("SERVE") == "" {
		time.Sleep(250 * time.Millisecond) // steadies the job's time
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	serve(os.Getenv("SERVE_DEBUG"), http.DefaultServeMux)
	serve(os.Getenv("SERVE"), http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		sink.Store(new(block()))
	}))
	fmt.Println("serving as", os.Getpid())
	<-ctx.Done()
}

func serve(address string, handler http.Handler) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	go http.Serve(listener, handler)
}
