package advise

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func ExampleParseSelector() {
	selector, _ := ParseSelector(`namespace=shop, pod=~'api-\d+'`)
	fmt.Println(selector)
	// Output: namespace="shop",pod=~"api-\\d+"
}

func TestParseSelector(t *testing.T) {
	for text, want := range map[string]string{
		`{a="x,y", b!~"c|d",}`: `a="x,y",b!~"c|d"`,
		`a==b,c!=""`:           `a="b",c!=""`,
		`a=~shop|pay`:          `a=~"shop|pay"`,
		`a='"}) or up{'`:       `a="\"}) or up{"`,
		``:                     ``,
		`a="b"} or up{`:        "error",
		`a`:                    "error",
		`a=`:                   "error",
		`a=~"("`:               "error",
		`a="\d"`:               "error",
		"a=`b":                 "error",
		`__name__="up"`:        "error",
	} {
		selector, err := ParseSelector(text)
		if (err != nil) != (want == "error") || err == nil && selector.String() != want {
			t.Errorf("%s: got %s, %v", text, selector, err)
		}
	}
}

func TestParseSpanAndTime(t *testing.T) {
	for text, hours := range map[string]float64{"7d": 168, "7 Days": 168, "2w": 336, "1d12h": 36, "1.5d": 36, "90m": 1.5, "7": -1, "-1d": -1, "": -1, "5ms": -1, "1mo": -1, "999999w": -1} {
		if got, err := ParseSpan(text); (err != nil) != (hours < 0) || err == nil && got.Hours() != hours {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"2026-03-08", "2026-03-08 00:00", "2026-03-08t01:00:00+01:00", "1772928000"} {
		if got, err := ParseTime(text); err != nil || !got.Equal(testOptions.End) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	if got, err := ParseTime("01/02/2026"); err == nil {
		t.Errorf("guessed %v", got)
	}
}

func TestAWindowCoversItsLengthUpToNow(t *testing.T) {
	now := testOptions.End.Add(17 * time.Minute)
	for length := time.Hour; length <= MaxWindow; length += 7 * time.Hour {
		w := newWindow(length, time.Time{}, now)
		if w.slots > maxSlots || w.end.Before(now) || now.Sub(w.start) < length || w.end.Unix()%int64(w.step.Seconds()) != 0 {
			t.Fatalf("%v: %+v", length, w)
		}
	}
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{`a="b",c=~d`, "1d12h", "2026-03-08"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if selector, err := ParseSelector(text); err == nil {
			if again, err := ParseSelector(selector.String()); err != nil || !slices.Equal(selector, again) {
				t.Errorf("%q is sent as %s", text, selector)
			}
		}
		if span, err := ParseSpan(text); err == nil && (span < 0 || span > MaxWindow) {
			t.Errorf("%q is %v", text, span)
		}
		if at, err := ParseTime(text); err == nil && at.Unix() <= 0 {
			t.Errorf("%q is %v", text, at)
		}
	})
}
