package web

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/headroom/headroom/share/internal/store"
)

func TestServersFaultsAreLoggedAndNotShown(t *testing.T) {
	for cause, status := range map[error]int{store.ErrDiskFull: 507, store.ErrBacklog: 503, errors.New("unforeseen"): 500} {
		var log strings.Builder
		s := &Server{config: Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}}
		answer := s.explain(fmt.Errorf("/private/path: %w", cause))
		equal(t, "status, shown, logged", [3]any{answer.status, strings.Contains(answer.text, "/private"), strings.Contains(log.String(), "/private")},
			[3]any{status, false, true})
	}
}

func TestHealthFailsWithTheDatabase(t *testing.T) {
	s := newSite(t)
	s.store.Close()
	s.anyone.get(healthPath).is(503, "database")
}
