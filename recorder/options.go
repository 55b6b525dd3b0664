package recorder

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/host/hostlog"
	"github.com/headroom/headroom/internal/recording"
)

// Options configure the recorder. The HEADROOM variables, where set, take precedence.
type Options struct {
	// Dir is the folder to record in, or HEADROOM_DIR. It is made if need be, and processes may share it.
	Dir string

	// Budget is the most bytes that all runs in Dir may take, or HEADROOM_DIR_BUDGET. The default is 32 MiB.
	Budget int64

	// Crashes keeps what the runtime prints at a fatal error or a panic, as does HEADROOM_KEEP=crashes.
	// It replaces the program's own [runtime/debug.SetCrashOutput], and a panic's message may hold secrets.
	Crashes bool

	// Trace keeps the last seconds of the execution trace with each new high, as does HEADROOM_KEEP=trace.
	// It costs some CPU and a few MiB, and a process can have only one [runtime/trace.FlightRecorder].
	Trace bool

	// Logger takes the snapshots and summaries. The default is whatever [slog.Default] is at the time of each.
	Logger *slog.Logger
}

// withEnv returns the options as changed by the environment, with defaults filled in. A bad variable is a warning.
func (o Options) withEnv(getenv func(string) string, log *hostlog.Logger) (Options, error) {
	if o.Budget != 0 && (o.Budget < recording.MinBudget || o.Budget > bytesize.Max) {
		return o, fmt.Errorf("recorder: Options.Budget is %d; give bytes, %s or more, or 0 for the default",
			o.Budget, bytesize.Format(recording.MinBudget))
	}
	if o.Dir = cmp.Or(bytesize.Trim(getenv(config.DirVariable)), o.Dir); o.Dir == "" {
		return o, errors.New("recorder: no folder to record in; set Options.Dir or " + config.DirVariable)
	}
	if dir, err := filepath.Abs(o.Dir); err == nil { // the program may change its directory
		o.Dir = dir
	}
	ignore := func(variable string, err error) {
		log.Warn("a setting is ignored", slog.String("error", variable+": "+err.Error()))
	}
	if text := bytesize.Trim(getenv(config.DirBudgetVariable)); text != "" {
		budget, err := recording.ParseBudget(text)
		if o.Budget = cmp.Or(budget, o.Budget); err != nil {
			ignore(config.DirBudgetVariable, err)
		}
	}
	o.Budget = cmp.Or(o.Budget, recording.DefaultBudget)
	for word := range strings.FieldsFuncSeq(getenv(config.KeepVariable), func(r rune) bool { return !unicode.IsLetter(r) }) {
		switch strings.ToLower(word) {
		case "crash", "crashes":
			o.Crashes = true
		case "trace", "traces":
			o.Trace = true
		default:
			ignore(config.KeepVariable, fmt.Errorf("%.64q is unknown; use crashes, trace or both", word))
		}
	}
	return o, nil
}
