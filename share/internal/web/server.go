// Package web is the HTTP side of headroom-share: PicoShare's routes, uploads in pieces, and the pages.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/headroom/headroom/share/internal/store"
	"github.com/headroom/headroom/share/internal/web/ration"
	"github.com/headroom/headroom/share/internal/web/throttle"
)

// DefaultIdle is how long a transfer may stand still, unless [Config.Idle] says otherwise.
const DefaultIdle = 5 * time.Minute

// Config configures a [Server]. Only Secret is required.
type Config struct {
	Secret      string           // logs the owner in, and also serves as a bearer token
	Token       string           // a second bearer token, for scripts that should not know the secret
	BehindProxy bool             // believe X-Forwarded-For, and write links with https
	BasePath    string           // under which a proxy shows the server: nothing, or a path such as /share
	Idle        time.Duration    // an upload that sends no byte for this long is cut off
	Version     string           // shown to the owner
	Now         func() time.Time // nil for time.Now
	Logger      *slog.Logger     // nil for slog.Default
}

// A Server answers every request of headroom-share.
type Server struct {
	config     Config
	store      *store.Store
	handler    http.Handler
	signingKey []byte
	logins     *throttle.Throttle
	unlocks    *throttle.Throttle
	downloads  ration.Book // of files with no limit, and the owner's
	limited    ration.Book // apart, so that no traffic on the others pushes these out
	started    time.Time

	guestCreation sync.Mutex    // makes counting a link's unfinished uploads and adding one a single step
	rendering     chan struct{} // slots for the owner's pages, whose long lists take memory
	ownerSlots    chan struct{} // for the transfers that do not wait for memory
}

// New returns a server over the store, which stays the caller's to close.
func New(ctx context.Context, st *store.Store, config Config) (*Server, error) {
	if config.Secret == "" {
		return nil, errors.New("the server needs a secret")
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Idle = cmp.Or(config.Idle, DefaultIdle)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	key, err := st.SigningKey(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the key that signs cookies: %w", err)
	}
	s := &Server{
		config: config, store: st, signingKey: key, started: config.Now(),
		logins: throttle.New(config.Now), unlocks: throttle.New(config.Now), rendering: make(chan struct{}, pagesAtOnce),
		ownerSlots: make(chan struct{}, ownerTransfers),
	}
	s.limited.KeepFinished = true
	if s.handler, err = s.routes(); err != nil {
		return nil, err
	}
	return s, nil
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }
