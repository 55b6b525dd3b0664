package load

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
)

// A Target is one request. NewTarget makes it.
type Target struct {
	Method string
	URL    *url.URL // may hold secrets
	Header http.Header
	Body   Body
}

// NewTarget checks a request's parts. An address with no scheme is http. No method is GET, or POST with a body.
// Its errors do not repeat the address or a header's value.
func NewTarget(method, address string, header http.Header, body Body) (Target, error) {
	target := Target{Method: strings.ToUpper(method), Header: http.Header{}, Body: body}
	if method == "" {
		target.Method = http.MethodGet
		if body.open != nil {
			target.Method = http.MethodPost
		}
	}
	if !httpguts.ValidHeaderFieldName(target.Method) {
		return Target{}, errors.New("the method is not one word, such as GET or POST")
	}
	for name, values := range header {
		for _, value := range values {
			if err := endpoint.CheckHeader(name, value); err != nil {
				return Target{}, err
			}
			target.Header.Add(name, value)
		}
	}
	var err error
	target.URL, err = endpoint.Parse(address)
	return target, err
}

// A Body is what a request sends. It is read anew for each request, and never held whole. The zero Body is none.
type Body struct {
	size int64
	open func() (io.ReadCloser, error)
}

// RandomBody returns size bytes that do not compress, and differ for each request.
func RandomBody(size int64) Body {
	return Body{size, func() (io.ReadCloser, error) {
		var seed [32]byte
		binary.LittleEndian.PutUint64(seed[:], rand.Uint64())
		return io.NopCloser(io.LimitReader(rand.NewChaCha8(seed), size)), nil
	}}
}

// FileBody returns the content of a file.
func FileBody(path string) (Body, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Body{}, err
	}
	if !info.Mode().IsRegular() {
		return Body{}, fmt.Errorf("%s is not a regular file, so it cannot be read for each request", path)
	}
	body := Body{info.Size(), func() (io.ReadCloser, error) { return os.Open(path) }}
	file, err := body.open()
	if err != nil {
		return Body{}, err
	}
	return body, file.Close()
}

// AsForm wraps the body as the one file of a multipart form, and returns the form with its Content-Type.
func (b Body) AsForm(field, fileName string) (form Body, contentType string) {
	var frame bytes.Buffer
	writer := multipart.NewWriter(&frame)
	writer.CreateFormFile(field, fileName) // a buffer cannot fail
	split := frame.Len()
	writer.Close()
	head, tail := frame.Bytes()[:split], frame.Bytes()[split:]
	return Body{b.size + int64(frame.Len()), func() (io.ReadCloser, error) {
		content, err := b.open()
		return struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(head), content, bytes.NewReader(tail)), content}, err
	}}, writer.FormDataContentType()
}

func bytesBody(content []byte) Body {
	return Body{int64(len(content)), func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }}
}
