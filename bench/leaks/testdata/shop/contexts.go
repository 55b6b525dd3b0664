package main

import (
	"context"
	"errors"
	"time"

	"example.com/shop/wire"
)

type orderKey struct{}

var background, shutDown = context.WithCancel(context.Background())

//go:noinline
func work(ctx context.Context) error { return ctx.Err() }

func notifier(parent context.Context) func(*wire.Order) error {
	return func(o *wire.Order) error {
		ctx, cancel := context.WithCancel(context.WithValue(parent, orderKey{}, o)) // leak: context/main
		if err := work(ctx); err != nil {
			cancel()
			return err
		}
		return nil
	}
}

func reserve(o *wire.Order) error {
	ctx, cancel := context.WithTimeout(context.WithValue(background, orderKey{}, o), time.Hour) // leak: context/global
	if o.Country != "" {
		return errors.New("out of stock")
	}
	defer cancel()
	return work(ctx)
}

func (s *server) submit(o *wire.Order) error { return s.jobs.Run(o, work) }

func export(o *wire.Order) error {
	ctx, _ := context.WithTimeout(context.WithValue(context.Background(), orderKey{}, o), time.Hour) // leak: context/deadline
	return work(ctx)
}
