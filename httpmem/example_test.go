package httpmem_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/httpmem"
)

func ExampleAdmit() {
	stop, err := headroom.Start(headroom.Options{Limit: 1 << 30}) // or import package auto
	if err != nil {
		log.Fatal(err)
	}
	defer stop()

	mux := http.NewServeMux()
	mux.Handle("GET /livez", httpmem.Liveness())
	mux.HandleFunc("POST /convert", func(http.ResponseWriter, *http.Request) {})
	handler := httpmem.Admit(mux, httpmem.Exempt("/livez"))

	request, response := httptest.NewRequest("POST", "/convert", nil), httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	fmt.Println(response.Code)
	// Output: 200
}
