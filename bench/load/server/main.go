// Server is what the load benchmark drives. It prints its address on loopback, and ends with its standard input.
//
// Each request allocates 32 KiB. Its wait cycles through a known spread: 5 ms for 85 in 100, 20 ms for 13 and 60 ms for 2.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"sync/atomic"
	"time"
)

func main() {
	var (
		count atomic.Int64
		sink  atomic.Pointer[[32 << 10]byte]
	)
	http.HandleFunc("/work", func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		sink.Store(new([32 << 10]byte))
		wait := 5 * time.Millisecond
		switch turn := count.Add(1) * 37 % 100; {
		case turn >= 98:
			wait = 60 * time.Millisecond
		case turn >= 85:
			wait = 20 * time.Millisecond
		}
		time.Sleep(wait)
		io.WriteString(w, "done\n")
	})
	http.HandleFunc("/count", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, count.Load()) })

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("http://" + listener.Addr().String())
	go func() { log.Fatal(http.Serve(listener, nil)) }()
	io.Copy(io.Discard, os.Stdin)
}
