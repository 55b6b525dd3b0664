package work

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"

	"github.com/headroom/headroom/httpcompress"
)

// The peers that compression is held against.
const (
	NewWriter = "new-writer" // the published fault: a new gzip writer for each response
	Gzhttp    = "gzhttp"
)

const (
	uncompressed = "none"
	compressing  = "httpcompress"
)

// compressors are the peers of a workload that compresses.
var compressors = []Peer{{Name: uncompressed}, {Name: Gzhttp}, {Name: compressing, Ours: true}}

// compressed puts next behind the peer, which is to compress bodies of any size.
func (p *process) compressed(next http.Handler) (http.Handler, error) {
	switch p.Peer {
	case NewWriter:
		return withNewWriter(next), nil
	case Gzhttp:
		wrap, err := gzhttp.NewWrapper(gzhttp.MinSize(1))
		if err != nil {
			return nil, err
		}
		return wrap(next), nil
	case compressing:
		return httpcompress.Handler(next, httpcompress.MinSize(1)), nil
	}
	return next, nil
}

func withNewWriter(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			w.Header().Set("Content-Encoding", "gzip")
			body := gzip.NewWriter(w)
			defer body.Close()
			w = gzipResponse{w, body}
		}
		next.ServeHTTP(w, r)
	})
}

type gzipResponse struct {
	http.ResponseWriter
	body *gzip.Writer
}

func (g gzipResponse) Write(p []byte) (int, error) { return g.body.Write(p) }

var acceptGzip = http.Header{"Accept-Encoding": {"gzip"}}

// unpacked returns the body as the handler wrote it, by way of unzip. It fails
// if a peer that should have compressed the response did not.
func (c *Client) unpacked(res *http.Response, unzip *gzip.Reader) (io.Reader, error) {
	switch encoding := res.Header.Get("Content-Encoding"); {
	case res.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("got %s", res.Status)
	case c.Peer == uncompressed && encoding == "":
		return res.Body, nil
	case encoding != "gzip":
		return nil, fmt.Errorf("a response was not compressed: Content-Encoding is %q", encoding)
	}
	return unzip, unzip.Reset(res.Body)
}
