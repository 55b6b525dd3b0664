package serve_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/headroom/headroom/share/internal/web/serve"
)

func ExampleRun() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	stop() // as SIGTERM would
	handler := serve.WatchBody(http.NotFoundHandler(), time.Minute)
	fmt.Println(serve.Run(ctx, listener, handler, serve.Options{Idle: time.Minute, Drain: time.Second, Logger: slog.Default()}))
	// Output: <nil>
}
