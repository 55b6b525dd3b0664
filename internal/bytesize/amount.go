package bytesize

import (
	"fmt"
	"strconv"
	"strings"
)

// An Amount is a size, or a share of a whole that is known only later. The zero Amount is not set.
type Amount struct {
	Set   bool
	Bytes int64
	Share float64 // from 0 to 1; where it is above 0, Bytes is unused
}

// Size returns the Amount of so many bytes.
func Size(bytes int64) Amount { return Amount{Set: true, Bytes: bytes} }

// ParseAmount reads a size, as Parse does, or a share such as 80%.
func ParseAmount(text string) (Amount, error) {
	digits, isShare := strings.CutSuffix(Trim(text), "%")
	if !isShare || len(digits) > maxText {
		bytes, err := Parse(text)
		return Amount{Set: err == nil, Bytes: bytes}, err
	}
	percent, err := parseNumber(strings.TrimSpace(digits))
	if err != nil || percent > 100 {
		return Amount{}, fmt.Errorf("%.64q is not a share: write one from 0%% to 100%%, like 80%%", text)
	}
	return Amount{Set: true, Share: percent / 100}, nil
}

// Of returns the amount in bytes, taking a share out of whole.
func (a Amount) Of(whole int64) int64 {
	if a.Share > 0 {
		return int64(a.Share * float64(whole))
	}
	return a.Bytes
}

// String prints the amount for a person.
func (a Amount) String() string {
	if a.Share > 0 {
		return strconv.FormatFloat(a.Share*100, 'f', -1, 32) + "%"
	}
	return Format(a.Bytes)
}
