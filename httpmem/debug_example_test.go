package httpmem_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/headroom/headroom/httpmem"
)

func ExampleDebug() {
	mux := http.NewServeMux()
	mux.Handle("GET /debug/headroom", httpmem.Debug()) // then: headroom watch HOST:PORT

	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest("GET", "/debug/headroom", nil))
	fmt.Println(response.Code, response.Header().Get("Content-Type"))
	// Output: 200 application/json
}
