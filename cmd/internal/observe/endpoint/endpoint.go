// Package endpoint reads the URLs, headers and certificates with which a command reaches a server, and knows
// where a Go program serves its figures. A URL or a header may hold secrets, so no error of this package repeats them.
package endpoint

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/headroom/headroom/cmd/internal/ui/files"
)

// Parse reads an http or https URL. One with no scheme is http, and :8080 is on localhost.
func Parse(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if strings.HasPrefix(address, ":") {
		address = "localhost" + address
	}
	if before, _, ok := strings.Cut(address, "://"); !ok || strings.ContainsAny(before, "/?") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("it is not a valid http or https URL; percent-encode any password")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return nil, errors.New("the URL's port is not from 1 to 65535")
	}
	return u, nil
}

// ParseBase is Parse for a URL that will be printed. It refuses one whose password would be.
func ParseBase(address string) (*url.URL, error) {
	u, err := Parse(address)
	if err == nil && hasStrayPassword(u) {
		return nil, errors.New("the URL has an @ after its host; percent-encode any password")
	}
	return u, err
}

// hasStrayPassword reports an @ past the host, which comes of a password with a / or # in it: the user's name would be
// taken for the host, and the rest printed as the path.
func hasStrayPassword(u *url.URL) bool {
	return strings.Contains(u.Path+u.Fragment, "@") || u.User == nil && strings.Contains(u.RawQuery, "@")
}

// Name returns a URL without its credentials and query.
func Name(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }

// Cause takes from an error of net/http the URL that it repeats.
func Cause(err error) error {
	if whole, ok := errors.AsType[*url.Error](err); ok {
		err = whole.Err
	}
	if strings.Contains(err.Error(), "Location") {
		return errors.New("it redirects to an invalid URL")
	}
	return err
}

// SameServer is the CheckRedirect of a client that sends its credentials to no other host, port or scheme.
func SameServer(next *http.Request, earlier []*http.Request) error {
	switch first := earlier[0].URL; {
	case next.URL.Host != first.Host || next.URL.Scheme != first.Scheme:
		return fmt.Errorf("it redirects to another host, port or scheme (%s://%s), which is not followed; give that URL, or credentials if it is a login page", next.URL.Scheme, next.URL.Host)
	case len(earlier) > 5:
		return errors.New("it redirects too many times")
	}
	return nil
}

// ParseHeaders reads lines of the form "Name: value".
func ParseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for i, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok {
			return nil, fmt.Errorf("header %d has no colon; write it as 'Name: value'", i+1)
		}
		if err := CheckHeader(name, value); err != nil {
			return nil, err
		}
		header.Add(name, value)
	}
	return header, nil
}

// CheckHeader returns an error if HTTP cannot carry the header.
func CheckHeader(name, value string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return errors.New("a header's name is not one word; write it as 'Name: value'")
	}
	if !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("the header %s has a line break or control character in its value", name)
	}
	return nil
}

// Trust returns a configuration that trusts the certificates in a PEM file and no others, or nil for no file.
func Trust(caFile string) (*tls.Config, error) {
	if caFile == "" {
		return nil, nil
	}
	text, err := files.ReadText(caFile, 16<<20)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", caFile, err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form (-----BEGIN CERTIFICATE-----)", caFile)
	}
	return &tls.Config{RootCAs: roots}, nil
}
