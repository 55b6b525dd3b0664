package heapreport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/ui/files"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

const (
	// MaxEarlier is the size of the largest earlier report that is read, in bytes.
	MaxEarlier = 16 << 20
	// mostEarlier bounds its holders, sites and goroutines together. Decoded, an empty one is 100 times its size.
	mostEarlier = 100_000
	// largestFigure is far above any heap, and keeps the sums of figures from overflowing.
	largestFigure = 1 << 46
)

// ReadEarlier reads a file that WriteJSON wrote. Nothing in it is trusted.
func ReadEarlier(path string) (*inspect.Report, error) {
	text, err := files.ReadText(path, MaxEarlier)
	var report *inspect.Report
	if err == nil {
		report, err = ParseEarlier(text)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %q: %w; save a report with: headroom heap --json PID >before.json", path, err)
	}
	return report, nil
}

// ParseEarlier is ReadEarlier for the text of a file.
func ParseEarlier(text []byte) (*inspect.Report, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("it is empty")
	}
	if bytes.Count(text, []byte(",")) > 10*mostEarlier || bytes.Count(text, []byte("{")) > 3*mostEarlier {
		return nil, errTooMany
	}
	report := &inspect.Report{LiveBytes: -1}
	err := json.Unmarshal(text, report)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not JSON: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, fmt.Errorf("its field %s has the wrong type (%s)", wrong.Field, tty.Safe(tty.Shorten(wrong.Value, 40)))
	}
	if err != nil || report.Holders == nil {
		return nil, errors.New("it is not a report of headroom heap")
	}
	return report, checkEarlier(report)
}

var errTooMany = fmt.Errorf("it has more than %d entries", mostEarlier)

func checkEarlier(report *inspect.Report) error {
	if len(report.Holders)+len(report.Sites)+len(report.Goroutines) > mostEarlier {
		return errTooMany
	}
	figures, held := []int64{report.LiveBytes, report.Objects}, int64(0)
	for _, h := range report.Holders {
		if h.Path == "" {
			return errors.New("a holder has no path")
		}
		figures, held = append(figures, h.Bytes, h.Count), held+h.Bytes
	}
	for _, s := range report.Sites {
		figures = append(figures, s.Bytes)
	}
	for _, g := range report.Goroutines {
		figures = append(figures, int64(g.Count), g.StackBytes)
	}
	if slices.Min(figures) < 0 || slices.Max(figures) > largestFigure {
		return errors.New("a size or a count in it is missing, negative or too large")
	}
	if held != report.LiveBytes { // what was cut from it would pass for growth
		return fmt.Errorf("its holders add up to %d bytes and its live_bytes is %d, so it is not whole", held, report.LiveBytes)
	}
	return nil
}
