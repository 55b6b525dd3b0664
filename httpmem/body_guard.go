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

// A guardedBody fails a handler that buffers more of it than memory can hold. The gate lets a lone request in if its
// body fits once, since the handler may stream it; buffering takes over twice that.
type guardedBody struct {
	io.ReadCloser
	length, read     int64 // length is -1 if it is unknown
	largest, growths int   // of the handler's buffers
	spare            int64 // measured once the handler is seen to buffer; -1 if no limit holds
}

func (b *guardedBody) Read(p []byte) (int, error) {
	if len(p) > b.largest+b.largest/8 {
		b.largest, b.growths = len(p), b.growths+1
	}
	if b.growths >= bufferingGrowths && b.largest >= bufferingSize {
		if b.spare == 0 {
			b.spare = spareMemory(headroom.Current())
		}
		// A buffer of under an eighth may hold one record of many.
		if most := b.spare / 9 * 4; b.spare > 0 && int64(b.largest) > b.spare/8 && max(b.length, b.read) > most {
			return 0, &http.MaxBytesError{Limit: most}
		}
	}
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	return n, err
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
