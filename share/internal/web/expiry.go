package web

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

const (
	day         = 24 * time.Hour
	leastNotice = time.Hour
	forever     = 36500 * day // PicoShare's lifetime for never
)

// never is PicoShare's time for never, less a day for clients that write it in their own zone.
var never = time.Date(2999, time.December, 30, 0, 0, 0, 0, time.UTC)

// parseTime reads RFC 3339, and returns the zero time for never.
func parseTime(field, text string, now time.Time) (time.Time, error) {
	spelled := strings.ToUpper(strings.TrimSpace(text))
	if len(spelled) > 10 && spelled[10] == ' ' {
		spelled = spelled[:10] + "T" + spelled[11:] // as date --rfc-3339 prints it
	}
	spelled = strings.Replace(spelled, " ", "+", 1) // a query turns a bare + into a blank
	t, err := time.Parse(time.RFC3339, spelled)
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04:05Z0700", spelled) // as date +%z prints the zone
	}
	switch {
	case err != nil:
		return time.Time{}, badInput("%s is %.40q. Send an RFC 3339 time, such as %s.",
			field, text, now.Add(7*day).UTC().Format(time.RFC3339))
	case !t.Before(never):
		return time.Time{}, nil
	case t.Before(now.Add(leastNotice - time.Minute)): // "in one hour" has aged a little on its way here
		return time.Time{}, badInput("%s is %s. Choose a time at least an hour ahead.", field, t.Format(time.RFC3339))
	}
	return t, nil
}

// parseLifetime reads a Go duration, days (7d) or "never", for which it returns 0.
func parseLifetime(field, text string, least time.Duration) (time.Duration, error) {
	spelled := strings.ToLower(strings.TrimSpace(text))
	if spelled == "never" {
		return 0, nil
	}
	lifetime, err := time.ParseDuration(spelled)
	if count, ok := strings.CutSuffix(spelled, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 32)
		lifetime = time.Duration(min(days, uint64(forever/day))) * day
	}
	switch {
	case err != nil:
		return 0, badInput("%s is %.40q. Send a duration such as 48h or 7d, or never.", field, text)
	case lifetime < least:
		return 0, badInput("%s is %.40q. Send at least %v.", field, text, least)
	case lifetime >= forever:
		return 0, nil
	}
	return lifetime, nil
}

// An expiry is a moment, or a lifetime that starts when the file has arrived. The zero value is never.
type expiry struct {
	at       time.Time
	lifetime time.Duration
}

// from returns the zero time for never.
func (e expiry) from(arrival time.Time) time.Time {
	if e.lifetime != 0 {
		return arrival.Add(e.lifetime)
	}
	return e.at
}

// requestedExpiry reads PicoShare's expiration, or a lifetime, which needs no clock at the client and may be short.
func requestedExpiry(values url.Values, now time.Time) (e expiry, given bool, err error) {
	expiration, lifetime := values.Get("expiration"), values.Get("lifetime")
	switch {
	case expiration != "" && lifetime != "":
		err = badInput("Both expiration and lifetime are given. Send one of them.")
	case expiration != "":
		e.at, err = parseTime("expiration", expiration, now)
	case lifetime != "":
		e.lifetime, err = parseLifetime("lifetime", lifetime, time.Second)
	}
	return e, expiration != "" || lifetime != "", err
}

// guestExpiry is by default, and at most, the link's lifetime for files.
func guestExpiry(link store.GuestLink, values url.Values, now time.Time) (expiry, error) {
	longest := expiry{lifetime: link.FileLifetime}
	e, given, err := requestedExpiry(values, now)
	if !given || link.FileLifetime != 0 && (e == expiry{} || e.from(now).After(longest.from(now))) {
		e = longest
	}
	return e, err
}

func defaultLifetime(settings store.Settings) time.Duration {
	if settings.DefaultNeverExpire {
		return 0
	}
	return time.Duration(settings.DefaultExpirationDays) * day
}
