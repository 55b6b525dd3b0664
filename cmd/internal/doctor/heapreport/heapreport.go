// Package heapreport renders what holds a heap: for a terminal, as JSON, as a page and as a profile. It also compares
// a report with an earlier one. Names come from an untrusted executable, and stay text in every format.
package heapreport

import (
	"io"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// A Heap is a report, with what else its readers are told.
type Heap struct {
	*inspect.Report
	Growth *Growth `json:"growth,omitempty"` // nil without an earlier report

	Anonymous int64                      `json:"-"` // the process's resident memory, less its mapped files; 0 if unknown
	PID       int                        `json:"-"`
	Code      func(inspect.Frame) string `json:"-"` // the text of a line, or ""; may be nil
}

// WriteJSON writes the report as one JSON object, which ReadEarlier takes.
func (h Heap) WriteJSON(w io.Writer) error { return tty.WriteJSON(w, h) }
