package probe_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	_ "net/http/pprof"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
)

func ExampleServer_Read() {
	program := httptest.NewServer(http.DefaultServeMux)
	defer program.Close()

	server, err := probe.OpenServer(program.URL, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	reading, err := server.Read(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reading.Sample.Heap > 0, reading.Sample.Goroutines > 0)
	// Output: true true
}
