package record_test

import (
	"context"
	"fmt"
	"os"

	"github.com/headroom/headroom/cmd/internal/observe/record"
)

func ExampleSidecar() {
	say := func(text string) { fmt.Fprintln(os.Stderr, text) }
	sidecar := record.Sidecar{Options: record.Options{Dir: "/var/lib/headroom", Warn: say}, Name: "server", Verdicts: os.Stdout, Progress: say}
	if err := sidecar.Run(context.Background()); err != nil {
		say(err.Error())
	}
}
