package peer_test

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/headroom/headroom/share/internal/bench/peer"
)

func ExamplePlain() {
	dir, err := os.MkdirTemp("", "plain")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	server, upload, download := peer.Plain(dir), httptest.NewRecorder(), httptest.NewRecorder()
	server.ServeHTTP(upload, httptest.NewRequest("POST", "/api/entry", strings.NewReader("a file")))
	var answer struct{ ID string }
	if err := json.NewDecoder(upload.Body).Decode(&answer); err != nil {
		log.Fatal(err)
	}
	server.ServeHTTP(download, httptest.NewRequest("GET", "/-"+answer.ID, nil))
	fmt.Println(download.Body)
	// Output: a file
}
