package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/internal/workers"
)

const shareToken = "only-for-this-benchmark"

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
	req.Header.Set("Authorization", "Bearer "+shareToken)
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

// loadUploads sends three files at once, as published, and then as many again twice.
func loadUploads(ctx context.Context, socket string) error {
	const atOnce, rounds, size = 3, 3, 60 * mib
	c := newClient(socket)
	defer c.CloseIdleConnections()
	path := "/api/entry?expiration=" + time.Now().Add(48*time.Hour).UTC().Format(time.RFC3339)
	return workers.RunMany(atOnce, func(w int) (err error) {
		for round := 0; round < rounds && err == nil; round++ {
			var head, tail strings.Builder
			form := multipart.NewWriter(&head)
			form.CreateFormFile("file", "film.bin") // a Builder cannot fail
			fmt.Fprintf(&tail, "\r\n--%s--\r\n", form.Boundary())
			content := io.LimitReader(rand.NewChaCha8([32]byte{byte(w), byte(round)}), size)
			body := io.MultiReader(strings.NewReader(head.String()), content, strings.NewReader(tail.String()))
			err = c.do(ctx, http.MethodPost, path, form.FormDataContentType(), body, io.Discard)
		}
		return err
	})
}
