package report

import (
	"cmp"
	"fmt"

	"github.com/headroom/headroom/internal/recording"
)

// Ending says in a few words how a run ended. A death that is only inferred is told from one that is known.
func Ending(t *recording.Timeline) string {
	switch end := cmp.Or(t.End, &recording.End{Status: -1}); {
	case t.Running:
		return "still running"
	case end.OOMKilled:
		return "killed for lack of memory"
	case t.Died() && t.Reached():
		return "died, short of memory"
	case t.Died():
		return "ended, perhaps short of memory"
	case end.Gone && end.Status >= 0:
		return fmt.Sprintf("exited with status %d", end.Status)
	case end.Gone:
		return "the program ended"
	}
	return "the recording ends"
}
