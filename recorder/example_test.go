package recorder_test

import (
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/headroom/headroom/recorder"
)

func ExampleStart() {
	dir, _ := os.MkdirTemp("", "recording") // in a service, a folder that outlives a restart
	defer os.RemoveAll(dir)

	stop, err := recorder.Start(recorder.Options{Dir: dir, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Fatal(err)
	}
	defer stop()
	fmt.Println("recording")
	// Output: recording
}
