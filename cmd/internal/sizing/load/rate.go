package load

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var plainNumber = regexp.MustCompile(`^\d*\.?\d+$`)

// ParseRate reads requests a second from a number, or from a number and a time as vegeta writes it: 50, 50/s, 300/1m.
func ParseRate(text string) (float64, error) {
	count, per, divided := strings.Cut(strings.ToLower(strings.ReplaceAll(text, " ", "")), "/")
	if !divided {
		count, per = strings.TrimSuffix(count, "rps"), "s"
	}
	per = strings.NewReplacer("second", "s", "sec", "s", "minute", "m", "min", "m", "hour", "h").Replace(per)
	period, err := time.ParseDuration(per)
	if err != nil {
		period, err = time.ParseDuration("1" + per)
	}
	number, _ := strconv.ParseFloat(count, 64)
	if err != nil || period <= 0 || !plainNumber.MatchString(count) {
		return 0, fmt.Errorf("%q is not a rate; write it as in 100, 0.5 or 300/m", text)
	}
	return number / period.Seconds(), nil
}
