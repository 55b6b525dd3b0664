package evidence

import "github.com/headroom/headroom/internal/recording"

// A Timeline is a recorded run, from the recorder's files or from its lines in a log.
// What the rules need of it is also among the other facts.
type Timeline struct {
	At Origin
	recording.Timeline
}
