package main

import (
	"log"

	"github.com/headroom/headroom"
)

// In place of auto.go, this gives the governor without the recorder.
func init() {
	if _, err := headroom.Start(headroom.Options{}); err != nil {
		log.Fatal(err)
	}
}
