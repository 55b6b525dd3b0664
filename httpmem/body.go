package httpmem

import (
	"io"

	"github.com/headroom/headroom/internal/gate"
)

// A watchedBody tells the gate how far a request's body has been read.
type watchedBody struct {
	io.ReadCloser
	request *gate.Request
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.request.Read(n, err != nil)
	return n, err
}
