package diagnose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

var (
	// targetBlank matches what a rule writes for an address, with any page after it, or for a process.
	targetBlank = regexp.MustCompile(`'?(?:http://)?(?:localhost:6060|HOST:PORT)(?:/debug/pprof([^' ]*))?'?|\bPID\b`)
	shellPlain  = regexp.MustCompile(`^[\w./:-]+$`)
)

// aimSteps fills in the address and the process that were sampled, and gives each command once.
func aimSteps(steps []Step, target evidence.Target) (aimed []Step) {
	for _, step := range steps {
		withheld := false
		step.Command = targetBlank.ReplaceAllStringFunc(step.Command, func(blank string) string {
			switch {
			case blank == "PID" && target.PID != 0:
				return strconv.Itoa(target.PID)
			case blank == "PID" || target.Profiles == "":
				return blank
			}
			withheld = target.Withheld
			return shellWord(target.Profiles + targetBlank.FindStringSubmatch(blank)[1])
		})
		if withheld {
			step.Why += " (put the URL's credentials or query back in)"
		}
		if !slices.ContainsFunc(aimed, func(s Step) bool { return s.Command == step.Command }) {
			aimed = append(aimed, step)
		}
	}
	return aimed
}

func shellWord(word string) string {
	if shellPlain.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
