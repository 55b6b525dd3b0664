package documents_test

import (
	"fmt"

	"github.com/headroom/headroom/bench/internal/documents"
)

func Example() {
	store := documents.New(1 << 20)
	fmt.Println(store.Serve(100)) // an error if a document has changed
	// Output: <nil>
}
