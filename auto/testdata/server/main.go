// An ordinary HTTP server, which asks itself for its memory limit and ends. With auto.go it has the import.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"runtime/debug"
)

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "GOMEMLIMIT is %d MiB\n", debug.SetMemoryLimit(-1)>>20)
	})
	go func() { log.Fatal(http.Serve(listener, nil)) }()

	// Not http.Get: a server need not link the client.
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprint(conn, "GET / HTTP/1.0\r\n\r\n")
	if _, err := io.Copy(os.Stdout, conn); err != nil {
		log.Fatal(err)
	}
}
