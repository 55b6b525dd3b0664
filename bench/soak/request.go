package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
)

// A request is one call to a server.
type request struct {
	method, path string
	header       http.Header
	body         io.Reader
	length       int64
	into         io.Writer // takes the body of a success, in place of the reply
	expect       []int     // the statuses that are answers, besides those of success
	mayBeFull    func() bool
}

// A reply is what became of a request.
type reply struct {
	ending ending
	status int
	header http.Header
	body   []byte
}

type ending int

const (
	served  ending = iota
	refused        // for a documented reason, and so without effect
	unknown        // it was cut off or failed, and may have had its effect
)

// errWalkedAway is how a body says that its client gives up on purpose.
var errWalkedAway = errors.New("the client walked away")

// do sends a request once the server is up, and counts any failure: as a refusal, as the work of a kill, or as a fault.
func (s *server) do(ctx context.Context, r request) reply {
	var l *life
	if await(ctx, s.name, func() bool { l = s.life.Load(); return l != nil }) != nil {
		return reply{ending: unknown}
	}
	got, err := l.exchange(ctx, r)
	got.ending = unknown
	switch {
	case ctx.Err() != nil, errors.Is(err, errWalkedAway):
	case err != nil && l.doomed.Load():
		s.count(cut)
	case err != nil:
		s.fault(undocumented, "%s %s: %v", r.method, r.path, err)
	case got.status/100 == 2, slices.Contains(r.expect, got.status):
		got.ending = served
	case got.status == http.StatusServiceUnavailable && got.header.Get("Retry-After") != "":
		s.count(shed)
		got.ending = refused
	case got.status == http.StatusInsufficientStorage && r.mayBeFull != nil && r.mayBeFull():
		s.count(noSpace)
		got.ending = refused
	default:
		s.fault(undocumented, "%s %s: %d %.200q", r.method, r.path, got.status, got.body)
	}
	return got
}

// insist repeats a request that has no body until it is served.
func (s *server) insist(ctx context.Context, r request) (got reply, err error) {
	err = await(ctx, fmt.Sprintf("%s to serve %s %s", s.name, r.method, r.path), func() bool {
		got = s.do(ctx, r)
		return got.ending == served
	})
	return got, err
}

func (l *life) exchange(ctx context.Context, r request) (reply, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, l.url+r.path, r.body)
	if err != nil {
		return reply{}, err
	}
	req.Header, req.ContentLength = r.header, r.length
	res, err := l.client.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer res.Body.Close()
	got := reply{status: res.StatusCode, header: res.Header}
	if r.into != nil && got.status/100 == 2 {
		_, err = io.Copy(r.into, res.Body)
	} else {
		got.body, err = io.ReadAll(res.Body)
	}
	return got, err
}

var zstdDecoder, _ = zstd.NewReader(nil) // which fails only for a bad option

// unpacked returns the body, which must have been compressed with coding.
func (r reply) unpacked(coding string) ([]byte, error) {
	if got := r.header.Get("Content-Encoding"); got != coding {
		return nil, fmt.Errorf("the coding is %q, not %s", got, coding)
	}
	if coding == "zstd" {
		return zstdDecoder.DecodeAll(r.body, nil)
	}
	unzip, err := gzip.NewReader(bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzip)
}

// A pause is an empty part of a body that takes a while, and then fails with err if that is set.
type pause struct {
	length time.Duration
	err    error
}

func (p pause) Read([]byte) (int, error) {
	time.Sleep(p.length)
	if p.err != nil {
		return 0, p.err
	}
	return 0, io.EOF
}
