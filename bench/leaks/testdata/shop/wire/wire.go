// Package wire allocates nearly all that leaks, and is at no fault.
package wire

import (
	"encoding/json"
	"io"
	"net/http"
)

type Order struct{ ID, Country, Note string }

func Decode(r io.Reader) (*Order, error) {
	order := new(Order)
	return order, json.NewDecoder(r).Decode(order)
}

func ReadUpload(r *http.Request) ([]byte, error) { return io.ReadAll(io.LimitReader(r.Body, 1<<20)) }

func Text(data []byte) string { return string(data) }
