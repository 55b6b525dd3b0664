package cache

import (
	"sync"
	"time"
)

type entry[V any] struct {
	value V
	added time.Time
}

type Cache[K comparable, V any] struct {
	mu    sync.RWMutex
	items map[K]entry[V]
}

func New[K comparable, V any]() *Cache[K, V] { return &Cache[K, V]{items: map[K]entry[V]{}} }

func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	e, ok := c.items[key]
	return e.value, ok && time.Since(e.added) < time.Minute
}

func (c *Cache[K, V]) Set(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.items[key] = entry[V]{value, time.Now()} // leak: map/generic
}
