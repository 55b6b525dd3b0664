// Package auto starts headroom's governor with its defaults, for the life of the process:
//
//	import _ "github.com/headroom/headroom/auto"
//
// Import it in package main, not in a library. The HEADROOM variables that package headroom describes configure it,
// and HEADROOM=off turns it off. Where HEADROOM_DIR names a folder, it starts package recorder there too.
package auto

import (
	"log/slog"
	"os"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/recorder"
)

func init() {
	if _, err := headroom.Start(headroom.Options{}); err != nil {
		slog.Warn("headroom: the governor did not start", "error", err)
	}
	if bytesize.Trim(os.Getenv(config.DirVariable)) == "" {
		return
	}
	if _, err := recorder.Start(recorder.Options{}); err != nil {
		slog.Warn("headroom: the recorder did not start", "error", err)
	}
}
