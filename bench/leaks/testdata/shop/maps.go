package main

import (
	"net/http"
	"sync"

	"example.com/shop/wire"
)

var (
	loginMu  sync.Mutex
	sessions = map[string]*wire.Order{}
	latest   = map[string]*wire.Order{} // by country
)

func noteLatest(o *wire.Order) { latest[o.Country] = o }

func remember(o *wire.Order) {
	sessions[o.ID] = o // leak: map/global
}

func logIn(o *wire.Order) error {
	loginMu.Lock()
	defer loginMu.Unlock()
	noteLatest(o)
	remember(o)
	return nil
}

func (s *server) placeOrder(o *wire.Order) error {
	s.store.Feature(o)
	s.store.Put(o)
	return nil
}

func (s *server) quote(o *wire.Order) error {
	s.stock.Set(len(o.Country), "low")
	if _, ok := s.quotes.Get(o.ID); !ok {
		s.quotes.Set(o.ID, o) // leak: map/generic
	}
	return nil
}

type carts struct{ countries, byID sync.Map }

func (s *server) saveCart(o *wire.Order) error {
	s.carts.countries.Store(o.Country, true)
	s.carts.byID.Store(o.ID, o) // leak: map/sync
	return nil
}

func idempotent(next http.Handler) http.Handler {
	var mu sync.Mutex
	seen := map[string][]byte{}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := wire.ReadUpload(r)
		mu.Lock()
		_, again := seen[r.URL.Path]
		seen[r.URL.Path] = body // leak: map/closure
		mu.Unlock()
		if !again {
			next.ServeHTTP(w, r)
		}
	})
}
