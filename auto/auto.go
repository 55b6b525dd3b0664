// Package auto starts headroom's governor with its defaults, for the life of the process:
//
//	import _ "github.com/headroom/headroom/auto"
//
// Import it in package main, not in a library. The HEADROOM variables that package headroom describes configure it,
// and HEADROOM=off turns it off.
package auto

import (
	"log/slog"

	"github.com/headroom/headroom"
)

func init() {
	if _, err := headroom.Start(headroom.Options{}); err != nil {
		slog.Warn("headroom: the governor did not start", "error", err)
	}
}
