package httpmem

import (
	"errors"
	"io"
	"net/http"
	"net/textproto"
	"net/url"
)

// ReadUpload streams a multipart/form-data request, in place of [http.Request.ParseMultipartForm]. It calls save with
// each file as it arrives, and returns every other field, including those that come after the files. It writes no
// temporary file, and the memory it uses does not depend on the size of the files.
//
// The upload is whole only if the error is nil, so discard what save stored when it is not. A fault in the request is
// an [*UploadError], and is returned even if save ignored it. An error from save ends the upload and is returned as it
// is. What save leaves unread is skipped, and still counts against the limits.
//
// A browser's file input with no file chosen is left out. If save is nil, a request with a file is refused.
// Do not use the request's FormValue or FormFile: the query is in r.URL.Query.
func ReadUpload(r *http.Request, limits UploadLimits, save func(*UploadFile) error) (url.Values, error) {
	form, err := openUploadForm(r, limits)
	if err != nil {
		return nil, err
	}
	defer func() {
		form.mu.Lock()
		defer form.mu.Unlock()
		form.body.source.release()
	}()
	form.advance()
	for form.err == nil && form.next != nil {
		file := form.next
		if save == nil {
			return nil, badUpload("%.64q is a file, and this form takes none: send only fields", file.Field)
		}
		if err := file.passTo(save); err != nil {
			return nil, err
		}
	}
	if form.err != nil {
		return nil, form.err
	}
	return form.fields, nil
}

// UploadFile is one file of an upload. It can be read until the function that was given it returns.
type UploadFile struct {
	// Field is the name of the form's input.
	Field string
	// Name is the client's name for the file, reduced to one path element that is valid on Linux, macOS and Windows.
	// It is never empty, but the client still chose it, and it need not be unique.
	Name string
	// Header holds the part's headers, such as Content-Type, as the client sent them.
	Header textproto.MIMEHeader
	// Fields holds the fields that came before this file.
	Fields url.Values

	form    *uploadForm
	content io.Reader
	left    int64 // bytes until the limit
	ended   bool
	expired bool
}

var errUploadExpired = errors.New("httpmem: an UploadFile was read after the function that was given it returned")

// Read reads the file's content. It returns [io.EOF] only once the request has arrived, within its limits, up to the
// start of the next file or else to its very end.
//
// A fault in the request is an [*UploadError]. That never matches io.EOF or [io.ErrUnexpectedEOF], so a loop over
// [io.ReadFull] cannot take a cut for the last short block.
func (f *UploadFile) Read(p []byte) (int, error) {
	f.form.mu.Lock()
	defer f.form.mu.Unlock()
	switch {
	case f.expired:
		return 0, errUploadExpired
	case f.form.err != nil:
		return 0, f.form.err
	case f.ended:
		return 0, io.EOF
	}

	if int64(len(p)) > f.left {
		p = p[:f.left+1] // one byte more shows an excess
	}
	n, err := f.content.Read(p)
	// Fill p with what has arrived, or the caller would make a write for each of the parser's reads.
	for err == nil && n < len(p) && len(f.form.body.source.unread) >= parserBuffer {
		var more int
		more, err = f.content.Read(p[n:])
		n += more
	}
	if int64(n) > f.left {
		n = int(f.left)
		f.form.err = f.form.limits.fileTooLarge(f.Name)
	} else if err == io.EOF {
		// mime/multipart also ends a part where the body is cut after something that begins like a delimiter.
		// Only what follows tells the two apart.
		f.ended = true
		f.form.advance()
	} else if err != nil {
		f.form.err = f.form.body.explain(err)
	}
	f.left -= int64(n)
	if f.form.err != nil {
		return n, f.form.err
	}
	return n, err
}

// passTo gives the file to save, and leaves the form at the next file.
func (f *UploadFile) passTo(save func(*UploadFile) error) error {
	err := save(f)
	if err == nil {
		_, err = io.Copy(io.Discard, f)
	}
	f.form.mu.Lock()
	defer f.form.mu.Unlock()
	f.expired = true
	if f.form.err != nil {
		return f.form.err // the cause of whatever save made of it
	}
	return err
}
