package httpmem

import (
	"io"
	"sync/atomic"

	"github.com/headroom/headroom/internal/gate"
)

// A chargedBody tells the gate how far a request's body has been read, and fails once there is no room for more.
type chargedBody struct {
	guardedBody
	request *gate.Request
	told    int64
	err     error
	refused atomic.Bool
}

func newChargedBody(body io.ReadCloser, length int64, request *gate.Request) *chargedBody {
	return &chargedBody{guardedBody: guardedBody{ReadCloser: body, length: length}, request: request}
}

func (b *chargedBody) Read(p []byte) (int, error) {
	if b.err == nil && b.read-b.told > gate.Negligible && b.read != b.length {
		b.told, b.err = b.read, b.request.Reading(b.read)
		b.refused.Store(b.err != nil)
	}
	if b.err != nil {
		return 0, b.err
	}
	return b.guardedBody.Read(p)
}
