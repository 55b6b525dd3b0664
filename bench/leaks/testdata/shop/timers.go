package main

import (
	"log"
	"time"

	"example.com/shop/wire"
)

func remind(o *wire.Order) error {
	time.AfterFunc(24*time.Hour, func() { // leak: timer/closure
		log.Print("not paid: ", o.ID)
	})
	return nil
}

func (s *server) hold(o *wire.Order) error {
	s.leases.Grant(o).Release()
	return nil
}

func track(o *wire.Order) error {
	ticker := time.NewTicker(time.Hour)
	go func() {
		for range ticker.C { // leak: timer/ticker
			log.Print("still on its way: ", o.ID)
		}
	}()
	return nil
}
