package work

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"time"

	"github.com/headroom/headroom/internal/testenv/meter"
)

// origin is only a name: every connection goes to the job's socket.
const origin = "http://localhost"

// A Client reaches one job's server.
type Client struct {
	Job
	transport *http.Transport
}

// Load waits for the job's server, runs the driver against it, and tells the
// server to end. The context must end when the server does.
func (d Driver) Load(ctx context.Context, job Job) (meter.Figures, error) {
	c := &Client{Job: job, transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", job.Socket)
		},
		DisableCompression:    true,
		MaxIdleConnsPerHost:   1000,
		ExpectContinueTimeout: time.Minute,
	}}
	defer c.transport.CloseIdleConnections()
	for c.call(ctx, beginPath) != nil {
		if ctx.Err() != nil {
			return nil, errors.New("the server never answered")
		}
		time.Sleep(10 * time.Millisecond)
	}
	figures, err := d(ctx, c)
	c.call(ctx, endPath) // answered by closing the connection
	return figures, err
}

// call makes a request for its effect.
func (c *Client) call(ctx context.Context, path string) error {
	res, err := c.do(ctx, path, nil, nil)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if res.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %s", path, res.Status, text)
	}
	return err
}

// do makes a POST if there is a body, and otherwise a GET.
func (c *Client) do(ctx context.Context, path string, header http.Header, body io.Reader) (*http.Response, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, origin+path, body)
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, header)
	return c.transport.RoundTrip(req)
}
