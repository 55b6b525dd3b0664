package main

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"time"
)

// Each holder here has a twin, which code of the same shape adds to and which stays small.

type Index struct {
	kinds, offsets map[string]int
	hot, all       sync.Map
	jobs, probes   context.Context
	stop           [2]func()
	small          Cache[int, int]
	large          Cache[string, []byte]
	history        list.List
}

type Cache[K comparable, V any] struct{ items map[K]V }

//go:noinline
func (c *Cache[K, V]) Set(key K, value V) {
	if c.items == nil {
		c.items = map[K]V{}
	}
	c.items[key] = value // adds: generic
}

//go:noinline
func (x *Index) count(i int) {
	x.kinds[secret]++
	x.offsets[key(i)] = i // adds: twin map
}

//go:noinline
func (x *Index) save(i int) {
	x.hot.Store(i%2, i)
	x.all.Store(i, payload(128)) // adds: twin sync.Map
}

//go:noinline
func scoped(parent context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(parent, time.Hour)
}

//go:noinline
func (x *Index) probe() error {
	ctx, cancel := scoped(x.probes)
	defer cancel()
	return ctx.Err()
}

//go:noinline
func (x *Index) start() error {
	ctx, cancel := scoped(context.WithValue(x.probes, x, payload(16<<10))) // adds: twin context
	if ctx.Err() == nil {
		return nil
	}
	cancel()
	return ctx.Err()
}

//go:noinline
func (x *Index) run() error {
	ctx, cancel := context.WithCancel(context.WithValue(x.jobs, x, payload(16<<10))) // adds: heavy contexts
	_ = cancel
	return ctx.Err()
}

type lease struct{ body []byte }

func (l *lease) expire() { fmt.Println(l.body) }

//go:noinline
func grant() {
	time.AfterFunc(time.Hour, func() {}).Stop()
	time.AfterFunc(time.Hour, (&lease{payload(16 << 10)}).expire) // adds: twin timers
}

var index *Index

var twins = []plant{
	{"twin map", func() {
		index = &Index{kinds: map[string]int{}, offsets: map[string]int{}}
		index.jobs, index.stop[0] = context.WithCancel(context.Background())
		index.probes, index.stop[1] = context.WithCancel(context.Background())
		times(30000, index.count)
	}},
	{"twin sync.Map", func() { times(15000, index.save) }},
	{"generic", func() {
		times(15000, func(i int) {
			index.small.Set(i%2, i)
			index.large.Set(key(i), payload(128))
		})
	}},
	{"twin context", func() { times(500, func(int) { _, _ = index.probe(), index.start() }) }},
	{"heavy contexts", func() { times(300, func(int) { _ = index.run() }) }},
	{"twin timers", func() { times(500, func(int) { grant() }) }},
	{"long list", func() { times(3000, func(int) { index.history.PushBack(payload(2000)) }) }},
}
