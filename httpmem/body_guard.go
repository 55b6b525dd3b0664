package httpmem

import (
	"io"
	"net/http"

	"github.com/headroom/headroom"
)

// io.ReadAll, bytes.Buffer and json.Decoder read into ever larger buffers, and a handler that streams does not.
const (
	bufferingGrowths = 6
	bufferingSize    = 256 << 10
)

// A guardedBody fails a handler that buffers more of it than memory can hold. The gate lets a lone request in whatever
// its length, since the handler may stream it. Growing a buffer takes over twice the length.
type guardedBody struct {
	io.ReadCloser
	length, read     int64 // length is -1 if it is unknown
	largest, growths int   // of the handler's buffers
	spare            int64 // measured once a buffer is large; -1 if no limit holds
}

func (b *guardedBody) Read(p []byte) (int, error) {
	if len(p) > b.largest+b.largest/8 {
		b.largest, b.growths = len(p), b.growths+1
	}
	if b.largest >= bufferingSize {
		if b.spare == 0 {
			b.spare = spareMemory(headroom.Current())
		}
		if most := b.most(); most >= 0 {
			return 0, &http.MaxBytesError{Limit: most}
		}
	}
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	return n, err
}

// most returns the longest body that the handler could hold, if this one is longer, and otherwise -1.
func (b *guardedBody) most() int64 {
	grown := b.spare / 9 * 4
	switch largest := int64(b.largest); {
	case b.spare < 0:
	case b.growths >= bufferingGrowths && largest > b.spare/8 && max(b.length, b.read) > grown: // less may be one record of many
		return grown
	case min(largest, b.length) > b.spare: // one buffer for it all, whose pages count only once they are filled
		return b.spare
	}
	return -1
}

// spareMemory returns what one request could have once other work has ended, or -1 where nothing is to be refused.
func spareMemory(s headroom.State) int64 {
	if s.Limit == 0 || s.Observing || s.Unenforced || s.Stuck {
		return -1
	}
	stays := s.Use.Total - s.Use.Go + s.LiveHeap - s.Work.Promised
	// The live heap may be as of a busier moment, so it is not believed in full.
	return max(s.Limit-max(stays, 0), s.Limit/4)
}
