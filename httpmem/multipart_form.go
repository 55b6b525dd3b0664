package httpmem

import (
	"bufio"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"math"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// uploadForm walks the parts of one request: it keeps the fields, and stops at each file.
type uploadForm struct {
	// mu is held to read a file. One that is sent on as the body of another request is read by the transport's
	// goroutine, which may go on after the response has come.
	mu sync.Mutex

	limits UploadLimits
	body   *uploadBody
	parts  *multipart.Reader

	fields     url.Values
	fieldBytes int64
	fieldCount int
	fileCount  int

	next *UploadFile // nil at the end of the form
	err  error       // the first fault, which is final
}

func openUploadForm(r *http.Request, limits UploadLimits) (*uploadForm, error) {
	limits, err := limits.withDefaults()
	if err != nil {
		return nil, err
	}
	boundary, err := uploadBoundary(r.Header.Get("Content-Type"))
	if err != nil {
		return nil, err
	}
	if r.Body == nil {
		return nil, badUpload("the request has no body: send the form in it")
	}
	// This marks the request, so that a later FormValue cannot spool the rest of a refused body to disk.
	if _, err := r.MultipartReader(); err != nil {
		return nil, errors.New("httpmem: the body was read before ReadUpload: " +
			"remove the earlier call of FormValue, FormFile, ParseMultipartForm or MultipartReader")
	}
	// Before the first read, a client that sent "Expect: 100-continue" has not started on the body.
	if r.ContentLength > limits.TotalBytes {
		return nil, limits.bodyTooLarge()
	}
	body := newUploadBody(r.Body, boundary, limits)
	return &uploadForm{limits: limits, body: body, parts: multipart.NewReader(body, boundary), fields: url.Values{}}, nil
}

func uploadBoundary(contentType string) (string, error) {
	// RFC 2046 allows 70 bytes. Some clients send a few more, and mime/multipart needs it well inside its buffer.
	const longest = 256

	kind, params, err := mime.ParseMediaType(contentType)
	boundary := params["boundary"]
	switch {
	case kind != "multipart/form-data":
		return "", badUpload("the Content-Type is %.100q: send multipart/form-data, as curl -F does", contentType)
	case err != nil:
		return "", badUpload("the Content-Type %.100q is malformed: put its boundary in quotes", contentType)
	case boundary == "":
		return "", badUpload("the Content-Type has no boundary: let the library that writes the body set that header")
	case len(boundary) > longest:
		return "", badUpload("the boundary has %d bytes: use at most 70", len(boundary))
	}
	return boundary, nil
}

// advance reads up to the content of the next file, or to the end of the request.
func (f *uploadForm) advance() {
	f.next = nil
	for f.next == nil && f.err == nil {
		f.body.enterFraming()
		part, err := f.parts.NextRawPart()
		if err == io.EOF {
			f.err = f.body.finish()
			return
		}
		if err != nil {
			f.err = f.body.explain(err)
			return
		}
		f.body.enterContent()
		f.err = f.take(part)
	}
}

// take keeps a field, or makes a file the next one.
func (f *uploadForm) take(part *multipart.Part) error {
	disposition := part.Header.Get("Content-Disposition")
	kind, params, err := mime.ParseMediaType(disposition)
	field := params["name"]
	if err != nil || kind != "form-data" || field == "" {
		// ParseMultipartForm drops such a part, and the client never learns of it.
		return badUpload(`a part's Content-Disposition is %.100q: send form-data; name="NAME"`, disposition)
	}
	content := decodeUploadPart(part)
	name, isFile := params["filename"]
	if !isFile {
		return f.keepField(field, content)
	}
	if name == "" {
		// No name and no content is how a browser sends a file input that was left empty.
		peeker := bufio.NewReaderSize(content, 16)
		if _, err := peeker.Peek(1); err == io.EOF {
			return f.countField()
		} else if err != nil {
			return f.body.explain(err)
		}
		content = peeker
	}
	if f.fileCount++; f.fileCount > f.limits.Files {
		return f.limits.tooManyFiles()
	}
	f.body.source.enabled = true
	f.next = &UploadFile{
		Field: field, Name: safeUploadName(name), Header: part.Header, Fields: maps.Clone(f.fields),
		form: f, content: content, left: f.limits.FileBytes,
	}
	return nil
}

func (f *uploadForm) countField() error {
	if f.fieldCount++; f.fieldCount > f.limits.Fields {
		return f.limits.tooManyFields()
	}
	return nil
}

func (f *uploadForm) keepField(name string, content io.Reader) error {
	if err := f.countField(); err != nil {
		return err
	}
	f.fieldBytes += int64(len(name))
	room := min(f.limits.FieldBytes-f.fieldBytes, math.MaxInt64-1)
	value, err := io.ReadAll(io.LimitReader(content, room+1))
	if err != nil {
		return f.body.explain(err)
	}
	if f.fieldBytes += int64(len(value)); f.fieldBytes > f.limits.FieldBytes {
		return f.limits.fieldsTooLarge(name)
	}
	name = strings.Clone(name) // or it would keep the whole header line alive, uncounted
	f.fields.Add(name, string(value))
	return nil
}

// decodeUploadPart undoes the encodings that clients built on mail libraries still apply.
func decodeUploadPart(part *multipart.Part) io.Reader {
	switch strings.ToLower(part.Header.Get("Content-Transfer-Encoding")) {
	case "base64":
		return base64.NewDecoder(base64.StdEncoding, part)
	case "quoted-printable":
		return quotedprintable.NewReader(part)
	}
	return part
}
