package recorder

import (
	"os"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
)

func init() { config.RecorderLinked = true }

// StartWithGovernor does what importing package auto does, with options and a logger of your own: it starts the
// governor and, where HEADROOM_DIR names a folder, the recorder.
//
// stop stops both. It is never nil, and may be called twice. The only errors are mistakes in opts.
func StartWithGovernor(opts headroom.Options) (stop func(), err error) {
	stopGovernor, err := headroom.Start(opts)
	if err != nil || bytesize.Trim(os.Getenv(config.DirVariable)) == "" {
		return stopGovernor, err
	}
	stopRecorder, err := Start(Options{Logger: opts.Logger})
	return func() {
		stopRecorder()
		stopGovernor()
	}, err
}
