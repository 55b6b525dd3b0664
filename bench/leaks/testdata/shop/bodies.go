package main

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"example.com/shop/wire"
)

func (s *server) checkStock(o *wire.Order) error {
	resp, err := http.Get(s.upstream + "/stock/" + o.ID) // leak: body/get
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	return resp.Body.Close()
}

func (s *server) charge(o *wire.Order) error {
	if err := s.billing.Ping(); err != nil {
		return err
	}
	return s.billing.Charge(o.ID)
}

var hooks = &http.Client{Timeout: time.Hour}

func (s *server) webhook(o *wire.Order) error {
	_, err := hooks.Post(s.upstream+"/hook", "text/plain", strings.NewReader(o.ID)) // leak: body/timeout
	return err
}
