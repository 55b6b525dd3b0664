package probe

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/headroom/headroom/httpmem"
)

func TestTheDebugHandlerIsFoundAtItsPathOrAtTheOneGiven(t *testing.T) {
	for mounted, given := range map[string]string{"/debug/headroom": "", "/admin/memory": "/admin/memory"} {
		mux := http.NewServeMux()
		mux.Handle(mounted, httpmem.Debug())
		program := httptest.NewServer(mux)
		defer program.Close()
		server, err := OpenServer(program.URL+given, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer server.Close()
		if r, err := server.Read(t.Context()); err != nil || r.Sample.Heap == 0 || r.Sample.Use() == 0 || r.Started.IsZero() {
			t.Errorf("at %s: got %+v, %v", mounted, r, err)
		}
	}
}
