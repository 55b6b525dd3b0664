package serve

import (
	"io"
	"net/http"
	"time"
)

// WatchBody makes a read of the request's body fail with a timeout once the client has sent nothing for the idle time.
// The time that the handler spends between reads does not count.
func WatchBody(next http.Handler, idle time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Body != http.NoBody {
			body := &watchedBody{ReadCloser: r.Body, control: http.NewResponseController(w), idle: idle}
			body.extend() // for net/http, which reads what the handler leaves
			r = r.WithContext(r.Context())
			r.Body = body
		}
		next.ServeHTTP(w, r)
	})
}

type watchedBody struct {
	io.ReadCloser
	control *http.ResponseController
	idle    time.Duration
	err     error
}

func (b *watchedBody) Read(p []byte) (n int, err error) {
	// After the body, net/http watches the connection itself, and would take a deadline for the client's leaving.
	if b.err == nil {
		b.extend()
		n, b.err = b.ReadCloser.Read(p)
	}
	return n, b.err
}

func (b *watchedBody) extend() {
	_ = b.control.SetReadDeadline(time.Now().Add(b.idle)) // a closed connection fails the read too
}
