package httpmem_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/httpmem"
)

func TestABodyArrivesWholeWhateverLengthItDeclares(t *testing.T) {
	govern(t, headroom.Options{})
	body := bytes.Repeat([]byte("0123456789"), 300_000)
	for _, length := range []int64{int64(len(body)), -1, 100 * admitLimit} {
		var got bytes.Buffer
		r, w := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body)), httptest.NewRecorder()
		r.ContentLength = length
		httpmem.Admit(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			io.Copy(struct{ io.Writer }{&got}, r.Body)
		})).ServeHTTP(w, r)
		if !bytes.Equal(got.Bytes(), body) {
			t.Errorf("declared as %d: status %d, and %d bytes", length, w.Code, got.Len())
		}
	}
}
