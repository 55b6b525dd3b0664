package work_test

import (
	"fmt"

	"github.com/headroom/headroom/bench/inflight/internal/work"
)

func ExampleFind() {
	w, err := work.Find("burst")
	_, hasDefault := w.Peer("default")
	fmt.Println(w.Name, hasDefault, err)
	// Output: burst true <nil>
}
