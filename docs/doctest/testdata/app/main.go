// App stands in for the manual's program that imports auto. Its argument says what it does.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	_ "github.com/headroom/headroom/auto"
	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/prommetrics"
)

var sessions [][]byte

func main() {
	time.AfterFunc(10*time.Minute, func() { log.Fatal("left behind by a test that was killed") })
	switch os.Args[len(os.Args)-1] {
	case "leak":
		rememberSessions()
		time.Sleep(time.Second)
	case "serve":
		prometheus.MustRegister(prommetrics.NewCollector(prommetrics.Options{}))
		http.Handle("/metrics", promhttp.Handler())
		listener, err := net.Listen("tcp", os.Getenv("SERVE"))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("serving")
		log.Fatal(http.Serve(listener, nil))
	case "release-twice":
		pool := bufpool.New(bufpool.Options{Budget: 1 << 20, Debug: func(err error) { fmt.Println(err) }})
		buf, err := pool.Get(context.Background(), 4096)
		if err != nil {
			log.Fatal(err)
		}
		buf.Release()
		buf.Release()
	default:
		time.Sleep(time.Second)
	}
}

// rememberSessions stops at 64 MiB, since nothing kills it.
//
//go:noinline
func rememberSessions() {
	for range 256 {
		sessions = append(sessions, make([]byte, 256<<10))
		copy(sessions[len(sessions)-1], filler)
		time.Sleep(20 * time.Millisecond)
	}
}

var filler = bytes.Repeat([]byte{1}, 256<<10)
