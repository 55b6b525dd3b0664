// Package flagapi is a small API that evaluates feature flags. Its answers follow from the queries alone, so a client
// can check each one.
package flagapi

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"time"
)

// A Query asks whether a flag is on for an entity.
type Query struct {
	ID        int               `json:"requestId"`
	Namespace string            `json:"namespaceKey"`
	Flag      string            `json:"flagKey"`
	Entity    string            `json:"entityId"`
	Context   map[string]string `json:"context"`
}

// An Answer is the result of a [Query].
type Answer struct {
	ID       int      `json:"requestId"`
	Flag     string   `json:"flagKey"`
	Entity   string   `json:"entityId"`
	Match    bool     `json:"match"`
	Segments []string `json:"segmentKeys"`
	Reason   string   `json:"reason"`
	Variant  string   `json:"variantKey"`
}

// NewQuery returns a client's query number i.
func NewQuery(i int) Query {
	return Query{
		ID: i, Namespace: "production", Flag: fmt.Sprint("checkout-redesign-", i%20), Entity: fmt.Sprintf("user-%08d", int64(i)*7919%1_000_000),
		Context: map[string]string{"plan": []string{"free", "pro"}[i%2], "region": "eu-west"},
	}
}

// Evaluate returns the right answer.
func (q Query) Evaluate() Answer {
	a := Answer{ID: q.ID, Flag: q.Flag, Entity: q.Entity, Reason: "DEFAULT_EVALUATION_REASON", Variant: "control"}
	if q.Context["plan"] == "pro" && crc32.ChecksumIEEE([]byte(q.Flag+q.Entity))%100 < 50 {
		a.Match, a.Segments, a.Reason, a.Variant = true, []string{"paying-customers"}, "MATCH_EVALUATION_REASON", "treatment"
	}
	return a
}

// ServeQuery answers a [Query] in JSON.
func ServeQuery(w http.ResponseWriter, r *http.Request) {
	var q Query
	if err := json.NewDecoder(r.Body).Decode(&q); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply(w, q.Evaluate())
}

// A Receipt is the answer to a segment, which is a list of entities.
type Receipt struct {
	Size     int    `json:"size"`
	Checksum uint32 `json:"checksum"`
}

// ReceiptFor returns the right answer to a segment.
func ReceiptFor(segment []byte) Receipt { return Receipt{len(segment), crc32.ChecksumIEEE(segment)} }

// ServeSegment reads a segment whole, and holds it for the duration "wait" of the query, as if for a backend.
func ServeSegment(w http.ResponseWriter, r *http.Request) {
	wait, err := time.ParseDuration(r.URL.Query().Get("wait"))
	var segment []byte
	if err == nil {
		segment, err = io.ReadAll(r.Body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	select {
	case <-time.After(wait):
		reply(w, ReceiptFor(segment))
	case <-r.Context().Done():
	}
}

func reply(w http.ResponseWriter, answer any) {
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(answer) // the client checks what arrives
}
