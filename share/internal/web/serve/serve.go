// Package serve runs an HTTP server whose limits end stalled connections but never a slow one, and drains it.
package serve

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// The limits that do not depend on a transfer's progress.
const (
	maxHeaderBytes = 32 << 10
	headerTimeout  = 30 * time.Second
	keepAlive      = 2 * time.Minute
	maxConnections = 1000
	lingerStep     = 5 * time.Second
	lingerTotal    = 30 * time.Second
)

// Options configure [Run].
type Options struct {
	Idle   time.Duration   // a response that the client takes no byte of for this long is cut off
	Drain  time.Duration   // how long requests in flight may go on once the context has ended
	Hurry  <-chan struct{} // ends the drain early
	Logger *slog.Logger
}

// Run serves until ctx ends, and then drains. It returns once every handler has.
func Run(ctx context.Context, ln net.Listener, handler http.Handler, opts Options) error {
	var open sync.WaitGroup
	requests, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	server := &http.Server{
		Handler:           notingBodies(handler),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       keepAlive,
		ErrorLog:          slog.NewLogLogger(opts.Logger.Handler(), slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return requests },
		ConnContext:       func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
		ConnState: func(c net.Conn, state http.ConnState) {
			switch state {
			case http.StateIdle:
				c.(*conn).unread.Store(false)
			case http.StateNew:
				open.Add(1)
			case http.StateClosed, http.StateHijacked:
				open.Done()
			}
		},
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(newListener(ln, opts.Idle, maxConnections)) }()

	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
		drain(server, opts)
		<-ended
	}
	server.Close()
	cutOff()
	open.Wait()
	return err
}

type connKey struct{}

func notingBodies(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r)
		r.Context().Value(connKey{}).(*conn).unread.Store(r.ContentLength != 0)
	})
}

func drain(server *http.Server, opts Options) {
	opts.Logger.Info("draining: no new connections are accepted", "for_at_most", opts.Drain)
	ctx, cancel := context.WithTimeout(context.Background(), opts.Drain)
	defer cancel()
	go func() {
		select {
		case <-opts.Hurry:
			cancel()
		case <-ctx.Done():
		}
	}()
	if server.Shutdown(ctx) != nil {
		opts.Logger.Warn("cutting off the transfers that are still running; uploads in pieces can resume")
	}
}
