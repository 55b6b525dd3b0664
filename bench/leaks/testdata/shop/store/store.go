package store

import (
	"sync"

	"example.com/shop/wire"
)

type Store struct {
	mu       sync.Mutex
	featured map[string]*wire.Order // by country
	orders   map[string]*wire.Order
}

func New() *Store {
	return &Store{featured: map[string]*wire.Order{}, orders: map[string]*wire.Order{}}
}

func (s *Store) Feature(o *wire.Order) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.featured[o.Country] = o
}

func (s *Store) Put(o *wire.Order) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.orders[o.ID] = o // leak: map/field
}
