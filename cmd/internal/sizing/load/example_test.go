package load_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/load"
)

func ExampleRun() {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	target, err := load.NewTarget("PUT", server.URL+"/files/1", nil, load.RandomBody(1024))
	if err != nil {
		log.Fatal(err)
	}
	result, err := load.Run(context.Background(), load.Options{Targets: []load.Target{target}, Rate: 1, Duration: time.Second})
	fmt.Println(result.Requests, result.Errors, err)
	// Output: 1 [{status 404 Not Found 1}] <nil>
}
