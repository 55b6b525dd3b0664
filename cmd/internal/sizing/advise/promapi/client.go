// Package promapi asks Prometheus's query API, and hands over the answer one series at a time.
// The official client holds each answer whole, as text and then decoded, with no bound on its size.
package promapi

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
)

// Config says how to reach a server.
type Config struct {
	URL     string // may have a user and password, a path and a query
	Token   string // a bearer token
	Header  http.Header
	TLS     *tls.Config
	Timeout time.Duration // for one query with its answer
}

// A Client is safe for concurrent use. No error or warning of its holds a secret from its Config.
type Client struct {
	base    *url.URL
	header  http.Header
	http    *http.Client
	timeout time.Duration
	secrets *strings.Replacer

	firstPause time.Duration // before a retry; each later one is twice as long
}

const maxTries = 6

// A Query is evaluated at End or, if it has a Step, at each step from Start to End.
type Query struct {
	Text       string
	Start, End time.Time
	Step       time.Duration
}

// New checks the configuration. It sends nothing.
func New(config Config) (*Client, error) {
	base, err := endpoint.ParseBase(config.URL)
	if err != nil {
		return nil, err
	}
	// People paste the address of the API, or of the page that they were looking at.
	base.RawPath, base.Path = "", strings.TrimSuffix(base.Path, "/")
	for _, suffix := range []string{"/query_range", "/query", "/api/v1", "/graph"} {
		base.Path = strings.TrimSuffix(base.Path, suffix)
	}
	header := http.Header{"Accept": {"application/json"}}
	maps.Copy(header, config.Header)
	if config.Token != "" {
		if header.Get("Authorization") != "" || base.User != nil {
			return nil, errors.New("a token cannot go with a user in the URL or an Authorization header; give only one")
		}
		if endpoint.CheckHeader("Authorization", config.Token) != nil {
			return nil, errors.New("the token has a line break or control character in it")
		}
		header.Set("Authorization", "Bearer "+config.Token)
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config.TLS, ForceAttemptHTTP2: true, IdleConnTimeout: 10 * time.Second}
	return &Client{
		base: base, header: header, timeout: config.Timeout, secrets: secrets(base, config), firstPause: 500 * time.Millisecond,
		http: &http.Client{Transport: transport, CheckRedirect: endpoint.SameServer},
	}, nil
}

// Name returns the server's URL, without credentials or query.
func (c *Client) Name() string { return endpoint.Name(c.base) }

// secrets hides what a server or a proxy may repeat in its messages.
func secrets(base *url.URL, config Config) *strings.Replacer {
	password, _ := base.User.Password()
	hidden := []string{config.Token, password}
	if base.User != nil {
		hidden = append(hidden, base64.StdEncoding.EncodeToString([]byte(base.User.Username()+":"+password)))
		if password == "" {
			hidden = append(hidden, base.User.Username())
		}
	}
	for _, values := range slices.Concat(slices.Collect(maps.Values(config.Header)), slices.Collect(maps.Values(base.Query()))) {
		for _, value := range values {
			// Hiding a tenant called "1" would only garble the message.
			if _, credential, _ := strings.Cut(value, " "); len(value) >= 4 {
				hidden = append(hidden, value, credential)
			}
		}
	}
	slices.SortFunc(hidden, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range hidden {
		if secret != "" {
			pairs = append(pairs, secret, "[hidden]", url.QueryEscape(secret), "[hidden]")
		}
	}
	return strings.NewReplacer(pairs...)
}

// Query calls each for every series of the answer. A warning means that the answer may be partial.
// A server that is busy is asked again, up to maxTries times and within the timeout.
func (c *Client) Query(ctx context.Context, q Query, each func(Series) error) (warnings []string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("it took more than %v; %s, or raise --timeout", c.timeout, askLess))
	defer cancel()
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = c.firstPause, 2
	warnings, err = backoff.Retry(ctx, func() ([]string, error) {
		warnings, err := c.query(ctx, q, each)
		if _, busy := errors.AsType[busyError](err); !busy {
			err = backoff.Permanent(err)
		}
		return warnings, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(c.timeout))
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, errors.New(c.secrets.Replace(err.Error()))
	}
	for i, warning := range warnings {
		warnings[i] = c.secrets.Replace(warning)
	}
	return warnings, nil
}

const askLess = "ask for less with --selector or --window"

func (c *Client) query(ctx context.Context, q Query, each func(Series) error) ([]string, error) {
	seconds := func(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }
	target, form := *c.base, c.base.Query()
	form.Set("query", q.Text)
	if q.Step == 0 {
		target.Path += "/api/v1/query"
		form.Set("time", seconds(q.End))
	} else {
		target.Path += "/api/v1/query_range"
		form.Set("start", seconds(q.Start))
		form.Set("end", seconds(q.End))
		form.Set("step", strconv.Itoa(int(q.Step.Seconds())))
		if q.End.Unix()%int64(q.Step.Seconds()) != 0 {
			form.Set("nocache", "1") // or VictoriaMetrics moves the steps to whole ones, and drops the last
		}
	}
	target.RawQuery = form.Encode()
	request := &http.Request{Method: http.MethodGet, URL: &target, Header: c.header.Clone(), Host: c.header.Get("Host")}
	response, err := c.http.Do(request.WithContext(ctx))
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fmt.Errorf("%w; give its authority's certificate with --ca-file", endpoint.Cause(err))
	} else if err != nil {
		return nil, endpoint.Cause(err)
	}
	defer response.Body.Close()

	if response.StatusCode != http.StatusOK {
		queryResult, _ := decode(response.Body, func(Series) error { return nil }) // for its message, if it has one
		return nil, statusError(response, queryResult.message)
	}
	queryResult, err := decode(response.Body, each)
	if queryResult.status == "error" {
		return nil, statusError(response, queryResult.message)
	}
	return queryResult.warnings, err
}

// A busyError is a refusal that may pass. It wraps the pause that the server asked for, if any.
type busyError struct {
	text  string
	pause error
}

func (e busyError) Error() string { return e.text }
func (e busyError) Unwrap() error { return e.pause }

// retryAfter reads the header in either of its forms, and returns nil if it asks for no pause.
func retryAfter(header string) error {
	seconds, _ := strconv.ParseInt(header, 10, 32)
	if at, err := http.ParseTime(header); err == nil {
		seconds = int64(min(time.Until(at), 24*time.Hour)/time.Second) + 1
	}
	if seconds <= 0 {
		return nil
	}
	return backoff.RetryAfter(int(seconds))
}

func statusError(response *http.Response, message string) error {
	code := response.StatusCode
	text := strings.TrimSpace(fmt.Sprintf("it answered %d %s", code, http.StatusText(code)))
	if message != "" {
		text += ": " + message
	}
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		text += "; check --token-file, --header or the URL's user"
	case http.StatusNotFound:
		text += "; give the URL under which /api/v1/query is served"
	case http.StatusUnprocessableEntity, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		text += "; " + askLess
	case http.StatusTooManyRequests:
		text += "; try again later"
	}
	if code == http.StatusTooManyRequests || code == http.StatusBadGateway || code == http.StatusServiceUnavailable {
		return busyError{text, retryAfter(response.Header.Get("Retry-After"))}
	}
	return errors.New(text)
}
