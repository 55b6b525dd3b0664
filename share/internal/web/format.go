package web

import (
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/headroom/headroom/share/internal/store"
)

var templateFuncs = template.FuncMap{
	"size":  func(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) },
	"count": humanize.Comma,
	"plural": func(n int64, noun string) string {
		return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
	},
	"minus":      func(a, b int64) int64 { return a - b },
	"percent":    func(share float64) string { return humanize.FtoaWithDigits(100*share, 1) + "%" },
	"segment":    url.PathEscape,
	"servedType": servedType,
	"lifetime":   lifetimeText,
	"browser":    browserName,
	"linkState":  linkState,
}

func lifetimeText(d time.Duration) string {
	if d == 0 {
		return "Never"
	}
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{365 * day, "year"}, {day, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}} {
		if d%unit.length == 0 {
			return english.Plural(int(d/unit.length), unit.name, "")
		}
	}
	return d.String()
}

// browserName shortens a User-Agent. The order matters, since each browser also names those that it descends from.
func browserName(agent string) string {
	for _, known := range [][2]string{{"Edg", "Edge"}, {"OPR/", "Opera"}, {"Firefox/", "Firefox"}, {"FxiOS/", "Firefox"},
		{"Chrome/", "Chrome"}, {"CriOS/", "Chrome"}, {"Safari/", "Safari"}} {
		if strings.Contains(agent, known[0]) {
			return known[1]
		}
	}
	name, _, _ := strings.Cut(agent, "/")
	return name
}

func linkState(link store.GuestLink, now time.Time) string {
	switch {
	case link.Active(now):
		return "Active"
	case !link.Expires.IsZero() && !now.Before(link.Expires):
		return "Expired"
	case link.Disabled:
		return "Disabled"
	}
	return "Used up"
}
