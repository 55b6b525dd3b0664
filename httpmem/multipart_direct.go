package httpmem

import (
	"bytes"
	"io"
)

// The bounds of a direct read. A smaller one would save no system call. The most is what may be read past the end of a
// file and kept; a quarter of it costs a fast upload a twentieth more CPU, in system calls and TCP's acknowledgements.
const (
	leastDirect = 8 << 10
	mostDirect  = 256 << 10
)

// directContent reads a file's content. mime/multipart alone makes a system call and a copy for every 4 KiB. So while it
// holds nothing, the body is read straight into the caller's buffer, and the parser never sees those bytes. All from the
// first thing that may be a delimiter is put back for it: where a part ends is still decided there alone.
type directContent struct {
	part    io.Reader
	body    *uploadBody
	drained bool // the parser has passed on all that it was given
}

func (c *directContent) Read(p []byte) (int, error) {
	body := c.body
	if c.drained && len(p) >= leastDirect && body.left >= leastDirect {
		n, _ := body.Read(p[:min(int64(len(p)), mostDirect, body.left)]) // it tells the parser of an error again
		sure := body.delimiter.surelyContent(p[:n])
		body.putBack = bytes.Clone(p[sure:n])
		if c.drained = sure == n; sure > 0 {
			return sure, nil
		}
	}
	before := body.given
	n, err := c.part.Read(p)
	given := body.given - before
	// The parser asks for more only when all that it holds may be a delimiter. If it then passed on at least what it was
	// given, it holds no more than that now, and has stopped at a delimiter or just after a lookalike. The tail shows both.
	c.drained = err == nil && n < len(p) && 0 < given && given <= int64(n) && len(body.putBack) == 0 &&
		body.delimiter.surelyContent(body.tail) == len(body.tail)
	return n, err
}
