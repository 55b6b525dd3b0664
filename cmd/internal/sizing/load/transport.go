package load

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
)

// A sender is the transport under vegeta's client. It turns a target's number into its request.
type sender struct {
	ctx       context.Context
	options   Options
	transport *http.Transport

	sent, received, inFlight atomic.Int64
	saturated                atomic.Bool
}

func newSender(ctx context.Context, o Options) *sender {
	return &sender{ctx: ctx, options: o, transport: &http.Transport{
		DialContext:            (&net.Dialer{Timeout: o.Timeout}).DialContext,
		TLSClientConfig:        o.TLS.Clone(),
		TLSHandshakeTimeout:    o.Timeout,
		ForceAttemptHTTP2:      true,
		MaxIdleConnsPerHost:    o.MaxInFlight,
		MaxResponseHeaderBytes: 256 << 10,
	}}
}

func (s *sender) RoundTrip(numbered *http.Request) (*http.Response, error) {
	number, _ := strconv.Atoi(numbered.URL.Opaque)
	ctx, cancel := context.WithTimeout(s.ctx, s.options.Timeout)
	if s.inFlight.Add(1) >= int64(s.options.MaxInFlight) {
		s.saturated.Store(true)
	}
	answer := &answer{sender: s, ctx: ctx, cancel: cancel}

	request, err := s.request(ctx, s.options.Targets[number])
	var response *http.Response
	if err == nil {
		response, err = s.transport.RoundTrip(request)
	}
	if err != nil {
		defer answer.end()
		return nil, answer.failure(err)
	}
	// The client would parse it even to follow no redirect, and quote it in an error.
	response.Header.Del("Location")
	// After an upgrade the body is the connection itself, which no deadline closes.
	if response.StatusCode == http.StatusSwitchingProtocols {
		response.Body.Close()
		response.Body = http.NoBody
	}
	answer.body, response.Body = response.Body, answer
	return response, nil
}

func (s *sender) request(ctx context.Context, t Target) (*http.Request, error) {
	request := &http.Request{Method: t.Method, URL: t.URL, Header: t.Header, Host: t.Header.Get("Host")}
	if user := t.URL.User; user != nil && t.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.Header = t.Header.Clone()
		request.SetBasicAuth(user.Username(), password)
	}
	if t.Body.size > 0 {
		request.ContentLength = t.Body.size
		request.GetBody = func() (io.ReadCloser, error) {
			body, err := t.Body.open()
			return countedBody{body, &s.sent}, err
		}
		var err error
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return request.WithContext(ctx), nil
}

type countedBody struct {
	io.ReadCloser
	count *atomic.Int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.count.Add(int64(n))
	return n, err
}

// An answer is a response's body, which the request's deadline covers too.
type answer struct {
	sender *sender
	ctx    context.Context
	cancel context.CancelFunc
	body   io.ReadCloser
}

func (a *answer) Read(p []byte) (int, error) {
	n, err := a.body.Read(p)
	a.sender.received.Add(int64(n))
	if err != nil && err != io.EOF {
		err = a.failure(err)
	}
	return n, err
}

func (a *answer) Close() error {
	defer a.end()
	return a.body.Close()
}

func (a *answer) end() {
	a.cancel()
	a.sender.inFlight.Add(-1)
}

var errInterrupted = errors.New("interrupted")

// failure words an error as one of a few causes, with nothing from the request or the answer in it.
func (a *answer) failure(err error) error {
	switch {
	case a.sender.ctx.Err() != nil:
		return errInterrupted
	case a.ctx.Err() != nil || os.IsTimeout(err):
		return errors.New("timeout after " + a.sender.options.Timeout.String())
	case errors.Is(err, syscall.EMFILE):
		return errors.New("too many open files here: raise ulimit -n, or lower --max-in-flight")
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed):
		return errors.New("connection closed before the answer's end")
	case is[*fs.PathError](err):
		return errors.New("the body's file cannot be read")
	case is[*net.DNSError](err):
		return errors.New("host not found")
	case is[*tls.CertificateVerificationError](err):
		return errors.New("certificate not trusted for this host: see --ca-file")
	case is[tls.RecordHeaderError](err):
		return errors.New("the server does not speak TLS: use http://")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return errors.New("broken connection, or an answer that is not HTTP")
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
