package web

import (
	"net/http"
	"time"

	"github.com/headroom/headroom/httpmem"
)

const (
	// Every transfer streams, so its cost is its buffers, whatever its length.
	transferCost  = 192 << 10
	admissionWait = 10 * time.Second
	// ownerTransfers never wait: the upload page's three, and a download.
	ownerTransfers = 4
)

// admitted makes a transfer wait for memory, but for a few of a logged-in owner's. Nothing else waits: the other requests
// are small and end at once, and the owner needs them most when transfers have taken all the room.
func (s *Server) admitted(transfer http.Handler) http.Handler {
	queued := httpmem.Admit(transfer, httpmem.Queue(admissionWait), httpmem.Cost(func(*http.Request) int64 { return transferCost }))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Not by a bearer token, which could then be guessed at past the limit on guesses.
		if loggedIn, _ := s.hasSession(r); loggedIn {
			select {
			case s.ownerSlots <- struct{}{}:
				defer func() { <-s.ownerSlots }()
				transfer.ServeHTTP(w, r)
				return
			default:
			}
		}
		queued.ServeHTTP(w, r)
	})
}
