package recording_test

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/headroom/headroom/internal/recording"
)

func Example() {
	dir, _ := os.MkdirTemp("", "recording")
	defer os.RemoveAll(dir)
	w, err := recording.Create(dir, recording.Header{Started: time.Now(), Program: "app"}, recording.DefaultBudget)
	if err != nil {
		log.Fatal(err)
	}
	w.Add(&recording.Sample{Time: time.Minute, Limit: 100 << 20, Go: 99 << 20})
	w.Close(nil) // as at a kill

	timeline, err := recording.ReadRun(w.Dir())
	fmt.Println(timeline.Lasted(), timeline.Died(), err)
	// Output: 1m0s true <nil>
}
