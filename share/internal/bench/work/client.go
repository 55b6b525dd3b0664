package work

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

// A server is headroom-share or a peer, and a client of it.
type server struct {
	*process
	url    string
	raw    bool // it takes the file as the whole body
	client *http.Client
}

var loopbackURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+\s`)

func startServer(plan Plan, db string) (*server, error) {
	argv := append(append([]string{}, plan.Server...), "--db", db, "--listen", "127.0.0.1:0")
	p, err := startProcess([]string{"PS_SHARED_SECRET=" + secret, "TMPDIR=" + plan.Dir}, argv...)
	if err != nil {
		return nil, err
	}
	url, err := p.await(loopbackURL)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: &http.Transport{DisableCompression: true}}
	return &server{process: p, url: strings.TrimSpace(url), raw: plan.RawBody, client: client}, nil
}

func (s *server) do(method, path string, header http.Header, body io.Reader, length int64) (*http.Response, error) {
	req, err := http.NewRequest(method, s.url+path, body)
	if err != nil {
		return nil, err
	}
	req.Header, req.ContentLength = header, length
	resp, err := s.client.Do(req)
	if err == nil && resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 500))
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, text)
	}
	return resp, err
}

func asOwner() http.Header { return http.Header{"Authorization": {"Bearer " + secret}} }

func (s *server) upload(f *File) error { return s.uploadFrom(f, &fileReader{file: *f}) }

func (s *server) uploadFrom(f *File, body io.Reader) error {
	header, length := asOwner(), f.Size
	if !s.raw {
		const boundary = "------------------------d74496d66958873e"
		head := fmt.Sprintf("--%s\r\nContent-Disposition: form-data; name=\"file\"; filename=%q\r\n\r\n", boundary, f.Name())
		tail := "\r\n--" + boundary + "--\r\n"
		header.Set("Content-Type", "multipart/form-data; boundary="+boundary)
		body, length = io.MultiReader(strings.NewReader(head), body, strings.NewReader(tail)), length+int64(len(head)+len(tail))
	}
	resp, err := s.do(http.MethodPost, "/api/entry?expiration=2099-01-01T00:00:00Z", header, body, length)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	var answer struct{ ID string }
	err = json.NewDecoder(resp.Body).Decode(&answer)
	f.ID = answer.ID
	return err
}

// download compares the whole file with what was sent.
func (s *server) download(f *File) error { return s.downloadRange(f, http.Header{}, 0, f.Size) }

func (s *server) downloadByte(f *File, offset int64) error {
	return s.downloadRange(f, http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset)}}, offset, 1)
}

func (s *server) downloadRange(f *File, header http.Header, offset, length int64) error {
	resp, err := s.do(http.MethodGet, "/-"+f.ID, header, nil, 0)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	n, err := io.CopyBuffer(&checker{file: *f, offset: offset}, resp.Body, make([]byte, min(length, 256<<10)))
	if err == nil && n != length {
		return fmt.Errorf("%s: got %d bytes, want %d", f.Name(), n, length)
	}
	return err
}

func (s *server) delete(f *File) error {
	resp, err := s.do(http.MethodDelete, "/api/entry/"+f.ID, asOwner(), nil, 0)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}
