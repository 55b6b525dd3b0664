package diagnose

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/input"
)

// The incidents are recordings of other people's programs, and small inputs modelled on public reports. The index is
// model-labelled: the kinds that may come first, what the location has, what must and must not be said, and the
// highest confidence.
func TestIncidents(t *testing.T) {
	index, err := os.ReadFile("testdata/incidents/index.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(index)), "\n")[1:] {
		field := strings.Split(row, "\t")
		name, kinds, location, says, never, atMost := field[0], strings.Split(field[1], "|"), field[2], field[3], field[4], field[5]
		t.Run(name, func(t *testing.T) {
			if filepath.Ext(name) == "" {
				name += ".tar.gz"
			}
			facts, first := readRecording(t, input.Options{}, filepath.Join("testdata/incidents", name))
			verdict := Diagnose(facts)
			if !facts.Usable() || len(verdict.Findings) == 0 {
				if !facts.Usable() || !slices.Contains(kinds, "none") || len(verdict.Next) == 0 {
					t.Errorf("no finding; usable: %v, next: %v", facts.Usable(), verdict.Next)
				}
				return
			}
			var said strings.Builder
			for _, f := range verdict.Findings {
				fmt.Fprintln(&said, f.Kind, f.Confidence, f.Summary, f.Location, f.Fix)
				for _, p := range f.Evidence {
					fmt.Fprintln(&said, p.Text)
				}
			}
			placed := location == "" || location == "-" && first.Location == nil || first.Location != nil && strings.Contains(first.Location.Function, location)
			if !slices.Contains(kinds, string(first.Kind)) || !placed || atMost == "medium" && first.Confidence == High ||
				!regexp.MustCompile(says).MatchString(said.String()) || never != "" && regexp.MustCompile(never).MatchString(said.String()) {
				t.Errorf("want %q, got\n%s", field[1:6], &said)
			}
		})
	}
}
