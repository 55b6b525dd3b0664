package supervise

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/policy"
)

func (p *Plan) planEnv(r Request, asked int64) {
	p.Budget = r.memoryLimit(p.Limit)
	setting := formatMemoryLimit(p.Budget)
	usersLimit, usersGOGC := config.UsersMemoryLimit(environ.Getter(p.Env)), environ.Get(p.Env, "GOGC")
	if r.Config.Mode == config.Force {
		if usersLimit != "" {
			p.Notes.Add(config.LogInfo, "HEADROOM=force: replacing your GOMEMLIMIT=%s", QuoteUnprintable(usersLimit))
		}
		if usersGOGC != "" {
			p.Notes.Add(config.LogInfo, "HEADROOM=force: dropping your GOGC=%s", QuoteUnprintable(usersGOGC))
			p.Env = environ.Without(p.Env, "GOGC")
		}
	} else {
		p.noteUsersGOGC(usersGOGC)
		if usersLimit != "" {
			p.noteUsersLimit(usersLimit, setting)
			setting = ""
		}
	}

	if r.Config.Mode == config.Observe {
		if setting != "" {
			p.Notes.Add(config.LogInfo, "HEADROOM=observe: would set GOMEMLIMIT=%s for %s", setting, p.limitInWords())
		}
		return
	}
	if setting != "" {
		p.Env = environ.With(p.Env, "GOMEMLIMIT", setting)
		p.Env = environ.With(p.Env, config.MarkerVariable, setting)
	}
	// As a size: inside a cgroup of ours, the child would take a share of the share.
	if r.Limit.Set || p.Cap > 0 && r.Config.Limit.Share > 0 {
		p.Env = environ.With(p.Env, config.LimitVariable, strconv.FormatInt(asked, 10))
	}
	// Each child that imports auto holds this limit against itself alone, so together they would spend it many times.
	if asked > 0 && !r.Config.Target.Set {
		p.Env = environ.With(p.Env, config.TargetVariable, "0")
	}
}

// memoryLimit returns the GOMEMLIMIT for limit. What a container holds already counts against the container's limit
// alone, and what others use of the host's RAM is too fleeting to count at all.
func (r Request) memoryLimit(limit int64) int64 {
	setting := policy.Fixed(limit, 0, r.Config.Reserve)
	if isContainerLimit(r.Found.Source) {
		setting = min(setting, policy.Fixed(r.Found.Limit, r.Found.Use.Total, r.Config.Reserve))
	}
	return setting
}

func (p *Plan) noteUsersLimit(theirs, ours string) {
	size, err := bytesize.Parse(theirs)
	switch {
	case theirs != "off" && !isByteCount(theirs):
		p.Notes.Add(config.LogWarn, "your GOMEMLIMIT=%s is malformed, and fatal to a Go program; write it like %s, or unset it",
			QuoteUnprintable(theirs), ours)
	case err != nil || size > p.Limit-p.Limit/50:
		p.Notes.Add(config.LogWarn, "keeping your GOMEMLIMIT=%s, which leaves no margin under %s; unset it to get %s",
			theirs, p.limitInWords(), ours)
	default:
		p.Notes.Add(config.LogInfo, "keeping your GOMEMLIMIT=%s", theirs)
	}
}

func (p *Plan) noteUsersGOGC(theirs string) {
	percent, err := strconv.ParseInt(theirs, 10, 32)
	switch {
	case theirs == "":
	case theirs == "off" || err == nil && percent < 0:
		p.Notes.Add(config.LogWarn, "keeping your GOGC=%s, with which each Go process fills its GOMEMLIMIT before it collects", theirs)
	case err != nil:
		p.Notes.Add(config.LogWarn, "your GOGC=%s is malformed, so Go uses 100; write a whole number or off", QuoteUnprintable(theirs))
	default:
		p.Notes.Add(config.LogInfo, "keeping your GOGC=%s", theirs)
	}
}

// isByteCount reports whether the Go runtime accepts text as a size, which is stricter than we are.
func isByteCount(text string) bool {
	shift := 0
	for i, unit := range []string{"KiB", "MiB", "GiB", "TiB", "B"} {
		if digits, ok := strings.CutSuffix(text, unit); ok {
			text, shift = digits, 10*(i+1)%50
			break
		}
	}
	count, err := strconv.ParseInt(text, 10, 64)
	return err == nil && count >= 0 && count<<shift>>shift == count
}

// formatMemoryLimit rounds down to a figure that both the runtime and a person can read.
func formatMemoryLimit(bytes int64) string {
	if bytes >= 32*bytesize.MiB {
		return fmt.Sprintf("%dMiB", bytes/bytesize.MiB)
	}
	return fmt.Sprintf("%dKiB", bytes/bytesize.KiB)
}
