package supervise

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
)

// A Request is what the user asked for, and the circumstances.
type Request struct {
	Config  config.Config
	Limit   bytesize.Amount // beats Config.Limit
	Enforce bool
	Found   cgroup.Memory // the limit that binds this process
	Env     []string      // the environment to start from
}

// A Plan is how to run a child.
type Plan struct {
	Env         []string
	Limit       int64         // 0 if none is known
	Source      cgroup.Source // where Limit comes from; "" if the user asked for it
	MemoryLimit string        // the child's GOMEMLIMIT, whoever set it
	Budget      int64         // what Limit leaves for Go's memory, in all of the tree's processes together
	Cap         int64         // the limit to make real, or 0
	Notes       Notes         // to say before the child starts
}

// A Note is a line for the user.
type Note struct {
	Level config.LogLevel
	Text  string
}

// Notes are lines for the user, in order.
type Notes []Note

// Add appends a line.
func (n *Notes) Add(level config.LogLevel, format string, args ...any) {
	*n = append(*n, Note{level, fmt.Sprintf(format, args...)})
}

// NewPlan decides a child's settings. It never raises GOGC: every Go descendant inherits the settings, and each
// would take the extra heap for itself. An error means that the request makes no sense here.
func NewPlan(r Request) (Plan, error) {
	p := Plan{Env: slices.Clone(r.Env), Limit: r.Found.Limit, Source: r.Found.Source}
	if r.Config.Mode == config.Off {
		return p, nil
	}
	asked, err := r.askedLimit()
	if err != nil {
		return Plan{}, err
	}
	if asked > 0 && (p.Limit == 0 || asked < p.Limit) {
		p.Limit, p.Source = asked, ""
	} else if asked > p.Limit {
		p.Notes.Add(config.LogWarn, "%s is more than %s, which is the limit that holds", bytesize.Format(asked), p.limitInWords())
	}
	if r.Enforce {
		if err := p.planCap(r, asked); err != nil {
			return Plan{}, err
		}
	}
	if p.Limit == 0 {
		p.Notes.Add(config.LogWarn, "found no memory limit, so nothing is set; give one with --limit")
	} else {
		p.planEnv(r, asked)
	}
	p.MemoryLimit = environ.Get(p.Env, "GOMEMLIMIT")
	return p, nil
}

// askedLimit returns the user's limit in bytes, or 0 if there is none. It is stricter than [config.Config.Within],
// which lets a library carry on without a bad value.
func (r Request) askedLimit() (int64, error) {
	limit := r.Config.Limit
	if r.Limit.Set {
		limit = r.Limit
	}
	if !limit.Set {
		_, problems := r.Config.Within(r.Found.Limit)
		return 0, errors.Join(problems...)
	}
	if limit.Share > 0 && r.Found.Limit == 0 {
		return 0, fmt.Errorf("found no memory limit to take %s of; give a size, like 512MiB", limit)
	}
	bytes := limit.Of(r.Found.Limit)
	if bytes < config.MinLimit {
		return 0, fmt.Errorf("a limit of %s is %s, less than any Go program needs; give a larger one", limit, bytesize.Format(bytes))
	}
	if err := config.CheckReserve(r.Config.Reserve, bytesize.Size(bytes)); err != nil {
		return 0, fmt.Errorf("%s: %w", config.ReserveVariable, err)
	}
	return bytes, nil
}

func (p *Plan) planCap(r Request, asked int64) error {
	// Above memory.high the kernel only slows a program down.
	alreadyReal := isContainerLimit(p.Source) && path.Base(r.Found.File) != "memory.high"
	switch {
	case asked == 0 && !isContainerLimit(p.Source):
		return errors.New("--enforce needs a limit, and there is none here; give one, like --limit 512MiB")
	case alreadyReal:
		p.Notes.Add(config.LogInfo, "the kernel already enforces %s", bytesize.Format(p.Limit))
	case r.Config.Mode == config.Observe:
		p.Notes.Add(config.LogInfo, "HEADROOM=observe: would enforce %s", bytesize.Format(p.Limit))
	default:
		p.Cap = p.Limit
	}
	return nil
}

func isContainerLimit(source cgroup.Source) bool {
	return source == cgroup.V1 || source == cgroup.V2 || source == cgroup.Lambda
}

func (p *Plan) limitInWords() string {
	size := bytesize.Format(p.Limit)
	switch p.Source {
	case cgroup.Host:
		return "the host's " + size
	case cgroup.V1, cgroup.V2:
		return "the cgroup's " + size
	}
	return "the " + size + " limit"
}
