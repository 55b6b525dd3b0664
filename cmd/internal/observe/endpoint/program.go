package endpoint

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// A Program is a server of a Go program's figures and profiles. It is safe for concurrent use.
type Program struct {
	Root     string // the path below which its pages are
	Profiles string // the path of net/http/pprof
	Named    string // any other page that the user named

	// Memory measures the program before a profile is asked of it. If it is nil, the limit is not known.
	Memory func(context.Context) recording.Sample
	// Unattended is for profiles that a rise of memory triggers. They keep to [recording.Sample.CaptureBudget].
	Unattended bool

	base   url.URL // with the user's credentials and query, so it is never printed
	client *http.Client
}

// A Page is one thing to fetch from a Program.
type Page struct{ Path, Query string }

// OpenProgram tells from an address where the program's pages are. It makes no request.
func OpenProgram(address string, client *http.Client) (*Program, error) {
	base, err := ParseBase(address)
	if err != nil {
		return nil, err
	}
	p := &Program{base: *base, client: client}
	for _, mark := range []string{"/debug/pprof", "/pprof"} {
		if root, _, ok := strings.Cut(base.Path+"/", mark+"/"); ok {
			p.Root, p.Profiles = root, root+mark
			return p, nil
		}
	}
	if p.Root = strings.TrimSuffix(base.Path, "/"); p.Root != "" {
		p.Named = base.Path
	}
	p.Root = strings.TrimSuffix(strings.TrimSuffix(p.Root, "/metrics"), "/debug/vars")
	p.Profiles = p.Root + "/debug/pprof"
	return p, nil
}

// Direct returns a client that uses no proxy and follows no redirect. It asks for no compression, which would cost the
// server a megabyte now and then.
func Direct(config *tls.Config) *http.Client {
	return &http.Client{
		Transport:     &http.Transport{TLSClientConfig: config.Clone(), DisableCompression: true, MaxIdleConnsPerHost: 3},
		CheckRedirect: NoRedirect,
	}
}

// NoRedirect is the CheckRedirect of a client that takes a redirect for the answer.
func NoRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// Figures lists the pages that may have the runtime's figures and cost the program little, the likeliest first.
func (p *Program) Figures() []Page {
	var pages []Page
	for _, path := range []string{p.Named, strings.TrimSuffix(p.Named, "/"), p.Metrics(), p.Root + "/debug/vars"} {
		if page := (Page{Path: path}); path != "" && !slices.Contains(pages, page) {
			pages = append(pages, page)
		}
	}
	return pages
}

// Metrics returns the usual path of Prometheus's metrics.
func (p *Program) Metrics() string { return p.Root + "/metrics" }

// MemStats returns the last resort for the runtime's figures: the heap profile, in the one form that has them.
func (p *Program) MemStats() Page { return Page{p.Profiles + "/heap", "debug=1"} }

// String returns the address that was given, without what may be secret.
func (p *Program) String() string { return Name(&p.base) }

// Host returns the host and port.
func (p *Program) Host() string { return p.base.Host }

// Name returns the URL of a path, without what may be secret.
func (p *Program) Name(path string) string {
	return Name(&url.URL{Scheme: p.base.Scheme, Host: p.base.Host, Path: path})
}

// HasSecrets reports whether requests carry more than Name shows.
func (p *Program) HasSecrets() bool { return p.base.User != nil || p.usersQuery() != "" }

// usersQuery may hold a token, but must not choose the form of a profile.
func (p *Program) usersQuery() string {
	query := p.base.Query()
	for _, name := range []string{"debug", "gc", "seconds"} {
		query.Del(name)
	}
	return query.Encode()
}

// Get hands a page's body to read, and returns read's error. Past most bytes, the page or its body fails with [TooLarge].
// A profile that the program may have no memory for fails with [TooCostly].
func (p *Program) Get(ctx context.Context, page Page, most int64, read func(body io.Reader) error) error {
	collect, err := p.Check(ctx, page)
	if err != nil {
		return err
	}
	if collect {
		// Nothing else in net/http/pprof starts a GC. If it fails, the page is still good.
		defer p.Get(ctx, Page{p.Profiles + "/heap", "gc=1"}, most, func(io.Reader) error { return nil })
	}
	return p.get(ctx, page, most, read)
}

func (p *Program) get(ctx context.Context, page Page, most int64, read func(body io.Reader) error) error {
	address := p.base
	address.Path, address.RawPath, address.RawQuery = page.Path, "", strings.Trim(page.Query+"&"+p.usersQuery(), "&")
	response, err := p.client.Do((&http.Request{Method: http.MethodGet, URL: &address, Header: http.Header{}}).WithContext(ctx))
	if err != nil && address.Scheme == "https" {
		return explainTLS(Cause(err))
	} else if err != nil {
		return Cause(err)
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode != http.StatusOK:
		return Status(response.StatusCode)
	case response.ContentLength > most:
		return TooLarge(most)
	}
	return read(&boundedBody{r: response.Body, most: most})
}

// ErrCertificate matches a failure of TLS that waiting will not cure.
var ErrCertificate = errors.New("TLS failed")

// explainTLS names the flag for a certificate that one side did not accept.
func explainTLS(err error) error {
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return fmt.Errorf("%w: the server's certificate is from an unknown authority; give the authority's with --ca-file", ErrCertificate)
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w: %w", ErrCertificate, invalid.Err)
	}
	// crypto/tls has no type for the peer's alert. Before TLS 1.3, a missing certificate is a "handshake failure".
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		if text := alert.Err.Error(); strings.Contains(text, "certificate") || strings.Contains(text, "handshake failure") {
			return fmt.Errorf("%w: the server said %q; give a client certificate that it trusts with --cert-file and --key-file", ErrCertificate, strings.TrimPrefix(text, "tls: "))
		}
	}
	// In TLS 1.3 the request is sent before that alert is read, so the connection may be seen to break first.
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) {
		return fmt.Errorf("%w; if the server asks for a client certificate, give one that it trusts with --cert-file and --key-file", err)
	}
	return err
}

// Close drops the connections.
func (p *Program) Close() { p.client.CloseIdleConnections() }

// A boundedBody fails at its bound, where io.LimitReader would pass for the end.
type boundedBody struct {
	r          io.Reader
	read, most int64
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if b.read += int64(n); b.read > b.most {
		return 0, TooLarge(b.most)
	}
	return n, err
}

// TooLarge is the bound, in bytes, that an answer has passed.
type TooLarge int64

func (t TooLarge) Error() string { return "the answer has more than " + bytesize.Format(int64(t)) }

// A Status is an answer other than 200. It leaves out the server's own words, which may echo a credential.
type Status int

func (s Status) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s))))
}
