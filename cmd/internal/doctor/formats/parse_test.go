package formats

import (
	"reflect"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
)

// parse shows clean text to one parser.
func parse(open func(*evidence.Facts) parser, text string) (facts *evidence.Facts, found bool) {
	facts = new(evidence.Facts)
	p, number := open(facts), 0
	for each := range strings.Lines(text) {
		number++
		p.line(&unwrap.Line{Text: []byte(strings.TrimSuffix(each, "\n")), At: evidence.Origin{Source: "test", Line: number}})
	}
	return facts, p.end()
}

// fuzzParser checks that a parser finds its format in each seed, and never adds a fact without saying so.
func fuzzParser(f *testing.F, open func(*evidence.Facts) parser, seeds ...string) {
	for _, seed := range seeds {
		if _, found := parse(open, seed); !found {
			f.Errorf("nothing is found in:\n%s", seed)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if facts, found := parse(open, text); !found && !reflect.DeepEqual(facts, new(evidence.Facts)) {
			t.Errorf("nothing is found, yet the facts are %+v", facts)
		}
	})
}
