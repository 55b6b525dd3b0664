// Package config reads the HEADROOM variables, for the library and the commands alike.
package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/policy"
)

// The names of the variables.
const (
	ModeVariable      = "HEADROOM"
	LimitVariable     = "HEADROOM_LIMIT"
	ReserveVariable   = "HEADROOM_RESERVE"
	TargetVariable    = "HEADROOM_TARGET"
	WhenStuckVariable = "HEADROOM_WHEN_STUCK"
	LogVariable       = "HEADROOM_LOG"

	DirVariable       = "HEADROOM_DIR"
	DirBudgetVariable = "HEADROOM_DIR_BUDGET"
	KeepVariable      = "HEADROOM_KEEP"
)

// A Mode is a value of HEADROOM.
type Mode string

// The modes.
const (
	On      Mode = "on"
	Off     Mode = "off"
	Observe Mode = "observe"
	Force   Mode = "force"
)

// A LogLevel is a value of HEADROOM_LOG. Each level includes those before it.
type LogLevel int

// The log levels.
const (
	LogOff LogLevel = iota
	LogWarn
	LogInfo
	LogDebug
)

// UserSource is the source of a limit that the user gave, beside those of package cgroup.
const UserSource = "user"

// MinLimit is the least limit that makes sense: the smallest Go program needs about as much.
const MinLimit = 2 * bytesize.MiB

// MinMargin is the least reserve or target that a bare number may give. A smaller one was meant as a share or in MiB.
const MinMargin = bytesize.MiB

// RecorderLinked is set as package recorder is initialised. Without it, nothing in the program follows DirVariable.
var RecorderLinked bool

// Config is what the user asked for.
type Config struct {
	Mode          Mode
	Limit         bytesize.Amount
	Reserve       bytesize.Amount
	Target        bytesize.Amount
	ExitWhenStuck bool
	Log           LogLevel
}

// Default returns the configuration of a user who has set nothing.
func Default() Config { return Config{Mode: On, Log: LogInfo} }

// FromEnv returns the default configuration as changed by the environment.
func FromEnv(getenv func(string) string) (Config, []error) { return Default().WithEnv(getenv) }

// WithEnv returns c as changed by the environment. A bad value gives an error that names it, and changes nothing;
// but a mode that is unknown gives Observe, since it was hardly meant as On.
func (c Config) WithEnv(getenv func(string) string) (Config, []error) {
	var errs []error
	read := func(name string, set func(string) error) {
		if text := bytesize.Trim(getenv(name)); text != "" {
			if err := set(text); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
	}
	read(ModeVariable, func(text string) (err error) {
		c.Mode, err = parseMode(text)
		return err
	})
	read(LimitVariable, into(&c.Limit, ParseLimit))
	read(ReserveVariable, into(&c.Reserve, func(text string) (bytesize.Amount, error) {
		reserve, err := parseMargin(text)
		return reserve, errors.Join(err, CheckReserve(reserve, c.Limit))
	}))
	read(TargetVariable, into(&c.Target, parseMargin))
	read(WhenStuckVariable, into(&c.ExitWhenStuck, parseWhenStuck))
	read(LogVariable, into(&c.Log, parseLog))
	return c, errs
}

func into[T any](target *T, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		value, err := parse(text)
		if err == nil {
			*target = value
		}
		return err
	}
}

// ParseLimit reads a limit as a size or a share, and refuses one that no program could live in.
func ParseLimit(text string) (bytesize.Amount, error) {
	limit, err := bytesize.ParseAmount(text)
	if err == nil && limit.Share == 0 && limit.Bytes < MinLimit {
		return bytesize.Amount{}, fmt.Errorf("%.64q is %s, less than any Go program needs; give a larger size with its unit, like 512MiB",
			text, limit)
	}
	return limit, err
}

// parseMargin reads a reserve or a target, and refuses a number whose unit was left out.
func parseMargin(text string) (bytesize.Amount, error) {
	margin, err := bytesize.ParseAmount(text)
	isBare, isZero := strings.Trim(text, "0123456789.,_+") == "", !strings.ContainsAny(text, "123456789")
	if err == nil && isBare && !isZero && margin.Bytes < MinMargin {
		return bytesize.Amount{}, fmt.Errorf("%.64q has no unit, and would be %s; give a share or a size, like 10%% or 64MiB", text, margin)
	}
	return margin, err
}

// CheckReserve refuses a reserve of more than half of the limit, where that can be told from the two alone.
func CheckReserve(reserve, limit bytesize.Amount) error {
	if reserve.Share > 0.5 || limit.Bytes > 0 && reserve.Bytes > limit.Bytes/2 {
		return fmt.Errorf("%s is more than half of the limit; the reserve is the margin left unused, like 5%%", reserve)
	}
	return nil
}

// Within returns c without the values that make no sense under the limit that was found (0 for none), and names each.
func (c Config) Within(found int64) (Config, []error) {
	var errs []error
	if limit := c.Limit.Of(found); c.Limit.Set && found > 0 && limit < MinLimit {
		errs = append(errs, fmt.Errorf("%s: %s of %s is less than any Go program needs; give a larger share",
			LimitVariable, c.Limit, bytesize.Format(found)))
		c.Limit = bytesize.Amount{}
	}
	if limit := c.Limit.Of(found); limit > 0 && (found == 0 || limit < found) {
		found = limit
	}
	if err := CheckReserve(c.Reserve, bytesize.Size(found)); err != nil {
		errs = append(errs, fmt.Errorf("%s: %w", ReserveVariable, err))
		c.Reserve = bytesize.Amount{}
	}
	return c, errs
}

func parseMode(text string) (Mode, error) {
	switch mode := Mode(strings.ToLower(text)); mode {
	case On, Off, Observe, Force:
		return mode, nil
	// YAML turns a bare on or off into true or false.
	case "true", "yes", "1":
		return On, nil
	case "false", "no", "0":
		return Off, nil
	}
	return Observe, notOneOf(text, "on, off, observe or force")
}

func parseWhenStuck(text string) (exit bool, err error) {
	switch strings.ToLower(text) {
	case "relax":
		return false, nil
	case "exit":
		return true, nil
	}
	return false, notOneOf(text, "relax or exit")
}

func parseLog(text string) (LogLevel, error) {
	switch strings.ToLower(text) {
	case "off", "false", "no", "0":
		return LogOff, nil
	case "warn", "warning":
		return LogWarn, nil
	case "info":
		return LogInfo, nil
	case "debug":
		return LogDebug, nil
	}
	return 0, notOneOf(text, "off, warn, info or debug")
}

func notOneOf(text, choices string) error {
	return fmt.Errorf("%.64q is unknown; use %s", text, choices)
}

// Policy returns the part of the configuration that the policy goes by.
func (c Config) Policy() policy.Config {
	return policy.Config{Limit: c.Limit, Reserve: c.Reserve, Target: c.Target}
}
