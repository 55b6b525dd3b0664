package httpmem_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/headroom/headroom/httpmem"
)

func TestUploadVariationsGiveTheCleanResult(t *testing.T) {
	clean := fieldPart("tag", "a") + filePart("x.txt", "one two") + fieldPart("tag", "b") + uploadEnd
	const want = `["x.txt=one two"] tag=a&tag=b`
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	encoded := func(encoding, content string) string {
		return with("\r\none two", "Content-Transfer-Encoding: "+encoding+"\r\n\r\n"+content)
	}
	for name, c := range map[string]struct{ contentType, body string }{
		"clean":                  {uploadType, clean},
		"letter case":            {"Multipart/Form-Data; BOUNDARY=B", with("Content-Disposition: form-data", "content-disposition: FORM-DATA", "filename", "FileName", " name", " NAME")},
		"quoted boundary":        {`multipart/form-data; boundary="=_a b:c"`, with("--B", "--=_a b:c")},
		"charset, no spaces":     {"multipart/form-data;charset=UTF-8;boundary=B", with("; ", ";", ": ", ":")},
		"unquoted names":         {uploadType, with(`"`, "")},
		"LF":                     {uploadType, with("\r\n", "\n")},
		"LF, no last line end":   {uploadType, strings.TrimSpace(with("\r\n", "\n"))},
		"no last line end":       {uploadType, strings.TrimSpace(clean)},
		"blanks and no line end": {uploadType, strings.TrimSpace(clean) + " \t"},
		"blanks after delimiter": {uploadType, with("--B\r\n", "--B \t\r\n")},
		"preamble":               {uploadType, "This is a message in MIME format.\r\n\r\n" + clean},
		"epilogue":               {uploadType, clean + "\r\nthe end"},
		"folded header":          {uploadType, with("; filename", ";\r\n\tfilename")},
		"extended file name":     {uploadType, with(`filename="x.txt"`, `filename="=?utf-8?B?eC50eHQ=?="; filename*=utf-8''x%2Etxt`)},
		"Windows path":           {uploadType, with("x.txt", `C:\Users\me\x.txt`)},
		"empty file input":       {uploadType, filePart("", "") + with(uploadEnd, filePart("", "")+uploadEnd)},
		"binary":                 {uploadType, encoded("binary", "one two")},
		"base64":                 {uploadType, encoded("Base64", "b25l\r\nIHR3bw==")},
		"quoted-printable":       {uploadType, encoded("quoted-printable", "one=20t=\r\nwo")},
		"long headers":           {uploadType, with("\r\n\r\n", "\r\nX: "+strings.Repeat("x", 8000)+"\r\n\r\n")},
	} {
		for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.DataErrReader, iotest.HalfReader} {
			got := collectUpload(uploadRequest(c.contentType, wrap(strings.NewReader(c.body))), httpmem.UploadLimits{})
			if got.String() != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		}
	}
}

func TestUploadsWithLittleInThem(t *testing.T) {
	for body, want := range map[string]string{
		uploadEnd:                          `[] `,
		"--B--":                            `[] `,
		fieldPart("a", "") + uploadEnd:     `[] a=`,
		filePart("", "") + uploadEnd:       `[] `,
		filePart("empty", "") + uploadEnd:  `["empty="] `,
		filePart("", "a blob") + uploadEnd: `["unnamed=a blob"] `,
	} {
		if got := collectUploadText(body, httpmem.UploadLimits{}); got.String() != want {
			t.Errorf("%q: got %s, want %s", body, got, want)
		}
	}
}

func TestMalformedUploadsAreExplained(t *testing.T) {
	good := fieldPart("a", "1") + uploadEnd
	for _, c := range []struct{ contentType, body, words string }{
		{"", good, "send multipart/form-data"},
		{"application/x-www-form-urlencoded", "a=1", "send multipart/form-data"},
		{"multipart/form-data", good, "has no boundary"},
		{"multipart/form-data; boundary==_B", good, "in quotes"},
		{uploadType + strings.Repeat("B", 300), good, "at most 70"},
		{uploadType + "2", good, "uses the boundary"},
		{uploadType, "", "before its first part"},
		{uploadType, "--B\r\n\r\n1\r\n" + uploadEnd, "Content-Disposition"},
		{uploadType, fieldPart("", "1") + uploadEnd, "Content-Disposition"},
		{uploadType, strings.Replace(good, "form-data", "attachment", 1), "Content-Disposition"},
		{uploadType, filePart(`a"b`, "1") + uploadEnd, "Content-Disposition"},
		{uploadType, filePart("a\x00b", "1") + uploadEnd, "malformed"},
		{uploadType, "--B\r\nno colon\r\n\r\n1\r\n" + uploadEnd, "malformed"},
		{uploadType, strings.Replace(good, "\r\n\r\n1", "\r\nContent-Transfer-Encoding: base64\r\n\r\n!!!!", 1), "malformed"},
		{uploadType, "--B\r\nX: --B--", "cut short"},
	} {
		got := collectUpload(uploadRequest(c.contentType, strings.NewReader(c.body)), httpmem.UploadLimits{})
		wantUploadError(t, got.err, http.StatusBadRequest, c.words)
	}
}

func TestUploadFilesComeWithTheFieldsBeforeThem(t *testing.T) {
	body := fieldPart("n", "1") + filePart("a", "unread") + fieldPart("n", "2") + filePart("b", "unread") + fieldPart("n", "3") + uploadEnd
	var files []*httpmem.UploadFile
	fields, err := httpmem.ReadUpload(uploadRequest(uploadType, strings.NewReader(body)), httpmem.UploadLimits{Files: 2},
		func(f *httpmem.UploadFile) error {
			files = append(files, f)
			return nil
		})
	if err != nil || len(files) != 2 {
		t.Fatal(files, err)
	}
	got := []string{files[0].Field, files[0].Fields.Encode(), files[1].Fields.Encode(), fields.Encode()}
	if want := []string{"file", "n=1", "n=1&n=2", "n=1&n=2&n=3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	// A file that was kept must not look empty.
	if n, err := files[0].Read(make([]byte, 1)); n != 0 || err == nil || err == io.EOF {
		t.Errorf("a late Read returned %d, %v", n, err)
	}
}

func TestAnErrorFromSaveEndsTheUpload(t *testing.T) {
	for _, failure := range []error{errors.New("disk full"), io.EOF} {
		body := &endlessUpload{head: filePartHead("a"), text: sameUploadText("x")}
		fields, err := httpmem.ReadUpload(uploadRequest(uploadType, body), httpmem.UploadLimits{},
			func(*httpmem.UploadFile) error { return failure })
		if fields != nil || err != failure || body.read > 4096 {
			t.Errorf("got %v, %v after %d bytes", fields, err, body.read)
		}
	}
}

func TestAnUploadsFaultOutranksWhatSaveMadeOfIt(t *testing.T) {
	_, err := httpmem.ReadUpload(uploadRequest(uploadType, strings.NewReader(filePart("a", "1"))), httpmem.UploadLimits{},
		func(f *httpmem.UploadFile) error {
			_, err := io.ReadAll(f)
			return fmt.Errorf("storing: %v", err)
		})
	wantUploadError(t, err, http.StatusBadRequest, "cut short")
}

func TestAnUploadFileMayBeReadByAGoroutineThatOutlivesSave(t *testing.T) {
	body := filePart("a", strings.Repeat("x", 1<<20)) + fieldPart("n", "1") + uploadEnd
	done := make(chan struct{})
	fields, err := httpmem.ReadUpload(uploadRequest(uploadType, strings.NewReader(body)), httpmem.UploadLimits{},
		func(f *httpmem.UploadFile) error {
			go func() {
				defer close(done)
				io.Copy(io.Discard, f)
			}()
			return nil
		})
	<-done
	if err != nil || fields.Get("n") != "1" {
		t.Error(fields, err)
	}
}

func TestAnUploadWithNoSaveTakesOnlyFields(t *testing.T) {
	read := func(body string) error {
		_, err := httpmem.ReadUpload(uploadRequest(uploadType, strings.NewReader(body+uploadEnd)), httpmem.UploadLimits{}, nil)
		return err
	}
	if err := read(fieldPart("a", "1") + filePart("", "")); err != nil {
		t.Error(err)
	}
	wantUploadError(t, read(filePart("a", "1")), http.StatusBadRequest, "takes none")
}

func TestUploadsAndFormValueDoNotMix(t *testing.T) {
	body := fieldPart("a", "1") + uploadEnd
	r := uploadRequest(uploadType, strings.NewReader(body))
	r.FormValue("a")
	wantUploadError(t, collectUpload(r, httpmem.UploadLimits{}).err, http.StatusInternalServerError, "FormValue")

	unread := strings.NewReader(body)
	r = uploadRequest(uploadType, unread)
	wantUploadError(t, collectUpload(r, httpmem.UploadLimits{TotalBytes: 1}).err, http.StatusRequestEntityTooLarge, "TotalBytes")
	if r.FormValue("a"); unread.Len() != len(body) {
		t.Error("a body that was refused for its length was read")
	}
}

func TestAnUploadKeepsTheConnectionsError(t *testing.T) {
	body := io.MultiReader(strings.NewReader(filePartHead("a")), iotest.ErrReader(os.ErrDeadlineExceeded))
	err := collectUpload(uploadRequest(uploadType, body), httpmem.UploadLimits{}).err
	wantUploadError(t, err, http.StatusBadRequest, "send it again")
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("%v does not wrap the timeout", err)
	}
}
