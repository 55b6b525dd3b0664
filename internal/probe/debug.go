package probe

import "github.com/headroom/headroom/internal/debugpage"

func init() { richPages = append(richPages, page{path: debugpage.Path, parse: parseDebug}) }

// parseDebug reads what httpmem.Debug serves.
func parseDebug(body []byte) (Reading, bool) {
	page, ok := debugpage.Decode(body)
	reading := Reading{Sample: page.Sample}
	if !page.Started.IsZero() {
		reading.Started = page.Started.UnixMilli()
	}
	return reading, ok
}
