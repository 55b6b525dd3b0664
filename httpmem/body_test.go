package httpmem_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/httpmem"
)

func TestABodyArrivesWholeAndCountsTwiceUntilThen(t *testing.T) {
	govern(t, headroom.Options{})
	body := strings.Repeat("x", 1<<20)
	awaitPromised := func(want int) {
		for deadline := time.Now().Add(30 * time.Second); headroom.Current().Work.Promised != int64(want); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%+v, want a promise of %d", headroom.Current().Work, want)
			}
		}
	}
	httpmem.Admit(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		awaitPromised(2 * len(body))
		if got, err := io.ReadAll(r.Body); string(got) != body || err != nil {
			t.Errorf("%d bytes, and %v", len(got), err)
		}
		awaitPromised(len(body))
	})).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
	awaitPromised(0)
}
