package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/internal/workers"
)

// A client reaches a server by its Unix socket, and asks for gzip as any does.
type client struct{ http.Client }

func newClient(socket string) *client {
	return &client{http.Client{Transport: &http.Transport{
		MaxIdleConnsPerHost: 100,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}}
}

func (c *client) do(ctx context.Context, method, path, contentType string, body io.Reader, answer io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, method, "http://localhost"+path, body)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", contentType)
	res, err := c.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s", method, path, res.Status)
	}
	_, err = io.Copy(answer, res.Body)
	return err
}

// loadFlags offers the published 1,000 requests a second, for 10 s.
func loadFlags(ctx context.Context, socket string) error {
	const senders, rate, length = 10, 1000, 10 * time.Second
	c, end := newClient(socket), time.Now().Add(length)
	defer c.CloseIdleConnections()
	return workers.RunMany(senders, func(int) error {
		ticks := time.Tick(senders * time.Second / rate)
		for i := 0; (<-ticks).Before(end) && time.Now().Before(end); i++ {
			query := fmt.Sprintf(`{"requestId":%d,"flagKey":"checkout-%d","entityId":"user-%[1]d","context":{"plan":"pro"}}`, i, i%20)
			if err := c.do(ctx, http.MethodPost, "/evaluate", "application/json", strings.NewReader(query), io.Discard); err != nil {
				return err
			}
		}
		return nil
	})
}
