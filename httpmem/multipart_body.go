package httpmem

import (
	"bytes"
	"errors"
	"io"
	"math"
	"net/http"

	"github.com/headroom/headroom/internal/bytesize"
)

// uploadFraming bounds what is read between the content of two parts, before the first and after the last.
// mime/multipart alone would hold 10 MiB of headers. It may have 4 KiB more in its buffer already.
const uploadFraming = 8 << 10

// uploadBody sits under mime/multipart. It bounds what that reads, and knows why the bytes stopped, which the
// parser's own errors do not reliably say.
type uploadBody struct {
	source  readAhead
	limits  UploadLimits
	closing []byte // the line that ends the form

	left        int64  // bytes until the total limit
	framing     int64  // bytes until the framing limit
	tail        []byte // the last bytes read
	started     bool   // a part has begun
	ended       bool   // the source has no more
	readPastEnd bool   // and the parser asked for more
	err         error
}

func newUploadBody(source io.Reader, boundary string, limits UploadLimits) *uploadBody {
	return &uploadBody{
		source: readAhead{source: source}, limits: limits, left: limits.TotalBytes,
		closing: []byte("\n--" + boundary + "--"), tail: []byte("\n"),
	}
}

func (b *uploadBody) enterFraming() { b.framing, b.source.enabled = uploadFraming, false }
func (b *uploadBody) enterContent() { b.framing, b.started = math.MaxInt64, true }

func (b *uploadBody) Read(p []byte) (int, error) {
	switch {
	case b.err != nil:
		return 0, b.err
	case b.ended:
		b.readPastEnd = true
		return 0, io.EOF
	case b.framing <= 0:
		b.err = largeUpload("a part's headers, or the text around the parts, exceed %d KiB: shorten them, "+
			"and check that the body uses the boundary in the Content-Type", uploadFraming>>10)
		return 0, b.err
	}

	n, err := b.source.Read(p[:min(int64(len(p)), b.framing)])
	b.framing -= int64(n)
	if b.left -= int64(n); b.left < 0 {
		b.err = b.limits.bodyTooLarge()
		return 0, b.err
	}
	b.keepTail(p[:n])
	if err == io.EOF {
		b.ended = true // told at the next call, so that readPastEnd means what it says
	} else if err != nil {
		b.err = uploadReadFailure(err)
	}
	return n, b.err
}

func (b *uploadBody) keepTail(read []byte) {
	keep := len(b.closing) + 64 // blanks may follow a delimiter
	b.tail = append(b.tail, read[max(0, len(read)-keep):]...)
	b.tail = b.tail[:copy(b.tail, b.tail[max(0, len(b.tail)-keep):])]
}

// finish checks the end that the parser has reported, and reads the request to its own end.
func (b *uploadBody) finish() error {
	// NextPart returns a bare io.EOF for a last line with no line end, but also for a cut in a part's headers.
	if b.readPastEnd && !bytes.HasSuffix(bytes.TrimRight(b.tail, " \t"), b.closing) {
		return cutUpload()
	}
	b.enterFraming()
	_, err := io.Copy(io.Discard, b)
	return err
}

// explain turns an error of the parser's into one that names the cause.
func (b *uploadBody) explain(err error) error {
	switch {
	case b.err != nil:
		return b.err
	case b.readPastEnd && !b.started:
		return badUpload("the body ends before its first part: " +
			"check that it is complete, and that it uses the boundary in the Content-Type")
	case b.readPastEnd:
		return cutUpload()
	}
	return badUpload("the body is malformed (%.200s): write it with a multipart library", err)
}

func uploadReadFailure(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return cutUpload()
	}
	failure := badUpload("the body could not be read to its end: send it again")
	if capped, ok := errors.AsType[*http.MaxBytesError](err); ok {
		failure = largeUpload("the body exceeds %s: send less, or raise the limit of http.MaxBytesReader", bytesize.Format(capped.Limit))
	}
	failure.cause = err // not in the message, which goes to the client: it may hold the server's private address
	return failure
}
