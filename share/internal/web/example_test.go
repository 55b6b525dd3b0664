package web_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/headroom/headroom/share/internal/store"
	"github.com/headroom/headroom/share/internal/web"
)

func Example() {
	folder, err := os.MkdirTemp("", "share")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	st, err := store.Open(context.Background(), filepath.Join(folder, "store.db"), store.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer st.Close()
	server, err := web.New(context.Background(), st, web.Config{Secret: "a long phrase"})
	if err != nil {
		log.Fatal(err)
	}

	answer := httptest.NewRecorder()
	server.ServeHTTP(answer, httptest.NewRequest("GET", "/healthz", nil))
	fmt.Print(answer.Code, " ", answer.Body)
	// Output: 200 ok
}
