package billing

import (
	"context"
	"fmt"
	"io"
	"net/http"
)

type Client struct {
	base string
	http *http.Client
}

func New(base string) *Client { return &Client{base, &http.Client{Transport: &http.Transport{}}} }

func (c *Client) Ping() error {
	resp, err := c.http.Get(c.base)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}

func (c *Client) Charge(order string) error {
	req, err := http.NewRequestWithContext(context.Background(), http.MethodPut, c.base+"/charges/"+order, nil)
	if err != nil {
		return err
	}
	resp, err := c.http.Do(req) // leak: body/client
	if err == nil && resp.StatusCode >= 400 {
		err = fmt.Errorf("charging %s: %s", order, resp.Status)
	}
	return err
}
