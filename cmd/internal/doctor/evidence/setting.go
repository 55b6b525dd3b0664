package evidence

import (
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

// SettingNames are the only variables that are kept. Others may hold secrets.
var SettingNames = []string{
	"GOMEMLIMIT", "GOGC", "GODEBUG", "GOMAXPROCS", "GOARCH", "HEADROOM", "HEADROOM_LIMIT", "HEADROOM_RESERVE",
	"HEADROOM_TARGET", "HEADROOM_WHEN_STUCK", "HEADROOM_LOG",
}

var (
	settingNumber = lazyregexp.New(`^(?:off|-?\d[\d.]*(?:[kKMGT]i?)?B?)$`)
	settingWord   = lazyregexp.New(`^[\w.,=%-]{1,200}$`)
)

// IsNumeric reports whether a value is a number, a size or "off".
func IsNumeric(value string) bool { return settingNumber().MatchString(value) }

// ValidSetting reports whether a variable is one that may be kept, with a value that it could have.
func ValidSetting(name, value string) bool {
	switch name {
	case "GOMEMLIMIT", "GOGC", "GOMAXPROCS":
		return settingNumber().MatchString(value)
	case "GODEBUG":
		return strings.Contains(value, "=") && settingWord().MatchString(value)
	}
	return slices.Contains(SettingNames, name) && settingWord().MatchString(value)
}
