package budget

import (
	"fmt"
	"io"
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

// WriteText writes a line for each check.
func (o Outcome) WriteText(w io.Writer) error {
	var text strings.Builder
	for _, check := range o.Checks {
		verdict := "FAIL"
		if check.Passed {
			verdict = "ok"
		}
		fmt.Fprintf(&text, "%-4s  %s\n", verdict, tty.Safe(check.Text))
	}
	if o.Saved != "" {
		fmt.Fprintf(&text, "Saved the baseline in %s\n", tty.Safe(o.Saved))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (n Name) words() string {
	if n == AllocPerRequest {
		return "allocation a request"
	}
	return strings.ReplaceAll(string(n), "_", " ")
}
