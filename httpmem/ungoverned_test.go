package httpmem

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/gate"
)

func TestWithNoGovernorAdmitServesAndWarnsOnce(t *testing.T) {
	var warned []string
	defer func(log func(string)) { gate.Ungoverned = log }(gate.Ungoverned)
	gate.Ungoverned = func(what string) { warned = append(warned, what) }
	ungoverned = sync.Once{} // an earlier test may have used it up
	serve := func(want ...string) {
		t.Helper()
		w := httptest.NewRecorder()
		Admit(http.NotFoundHandler()).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
		if w.Code != http.StatusNotFound || !slices.Equal(warned, want) {
			t.Errorf("status %d and warnings of %q, want the handler's 404 and %q", w.Code, warned, want)
		}
	}

	t.Setenv("HEADROOM", "on")
	stop, err := headroom.Start(headroom.Options{Limit: 1 << 30, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	serve()
	stop()
	for range 3 {
		serve("httpmem.Admit")
	}
}
