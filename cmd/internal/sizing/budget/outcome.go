package budget

import (
	"fmt"
	"strings"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// An Outcome is the gate's answer. It marshals to the "budget" field of a command's JSON.
type Outcome struct {
	Passed bool    `json:"passed"`
	Checks []Check `json:"checks"`
	Saved  string  `json:"saved,omitempty"` // the baseline that was written
}

// A Check is one figure held against one bound.
type Check struct {
	Figure       Name   `json:"figure"`
	Against      string `json:"against"` // "maximum" or "baseline"
	Bytes        *int64 `json:"bytes"`   // nil if it was not measured
	AllowedBytes int64  `json:"allowed_bytes"`
	Passed       bool   `json:"passed"`
	Text         string `json:"text"`
}

// String returns a line for each check.
func (o Outcome) String() string {
	table := tty.Table{Columns: []tty.Column{{Width: len("FAIL")}}}
	for _, check := range o.Checks {
		table.Row(map[bool]string{true: "ok", false: "FAIL"}[check.Passed], check.Text)
	}
	if o.Saved == "" {
		return table.String()
	}
	return fmt.Sprintf("%sSaved the baseline in %s\n", &table, tty.Safe(o.Saved))
}

func (n Name) words() string {
	if n == AllocPerRequest {
		return "allocation a request"
	}
	return strings.ReplaceAll(string(n), "_", " ")
}
