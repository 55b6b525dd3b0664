// Package auto starts headroom's governor with its defaults, for the life of the process:
//
//	import _ "github.com/headroom/headroom/auto"
//
// Import it in package main, not in a library. The HEADROOM variables that package headroom describes configure it,
// and HEADROOM=off turns it off. Where HEADROOM_DIR names a folder, it starts package recorder there too.
// To give options or a logger, call [recorder.StartWithGovernor] instead.
package auto

import (
	"github.com/headroom/headroom"
	"github.com/headroom/headroom/recorder"
)

func init() {
	_, _ = recorder.StartWithGovernor(headroom.Options{}) // only options can be an error; all else is logged
}
