package trial

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
)

const probeTimeout = 2 * time.Second

// A Probe tells whether a server is ready.
type Probe struct {
	TLS *tls.Config // nil for the system's roots

	address string
	page    *url.URL // nil if a connection is enough
}

// ParseProbe reads HOST:PORT or :PORT, which must accept a connection, or a URL, which must answer a GET with a status
// under 400.
func ParseProbe(text string) (Probe, error) {
	if !strings.Contains(text, "/") {
		host, port, err := net.SplitHostPort(text)
		if number, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || number == 0 {
			return Probe{}, errors.New("give a URL, like http://localhost:8080/healthz, or an address, like localhost:8080")
		}
		return Probe{address: net.JoinHostPort(cmp.Or(host, "localhost"), port)}, nil
	}
	page, err := endpoint.ParseBase(text)
	if err != nil {
		return Probe{}, err
	}
	probe := ListensAt(page)
	probe.page = page
	return probe, nil
}

// ListensAt returns the Probe that waits for a URL's address to accept a connection.
func ListensAt(u *url.URL) Probe {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return Probe{address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))}
}

func (p Probe) connect(ctx context.Context) error {
	conn, err := (&net.Dialer{Timeout: probeTimeout}).DialContext(ctx, "tcp", p.address)
	if err != nil {
		return endpoint.Cause(err)
	}
	return conn.Close()
}

// check uses no proxy and follows no redirect.
func (p Probe) check(ctx context.Context) error {
	if p.page == nil {
		return p.connect(ctx)
	}
	client := http.Client{
		Timeout:       probeTimeout,
		Transport:     &http.Transport{DisableKeepAlives: true, TLSClientConfig: p.TLS.Clone()},
		CheckRedirect: endpoint.NoRedirect,
	}
	request := &http.Request{Method: http.MethodGet, URL: p.page, Header: http.Header{}}
	response, err := client.Do(request.WithContext(ctx))
	if err != nil {
		return endpoint.Cause(err)
	}
	response.Body.Close()
	if code := response.StatusCode; code >= http.StatusBadRequest {
		return fmt.Errorf("status %d %s", code, http.StatusText(code))
	}
	return nil
}
