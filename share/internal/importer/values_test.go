package importer

import (
	"testing"
	"time"
)

var spellings = map[string]string{
	"2022-03-04T05:06:07Z":                          "2022-03-04T05:06:07Z",
	" 2022-03-04t05:06:07z\r\n":                     "2022-03-04T05:06:07Z",
	"2022-03-04T05:06:07.25Z":                       "2022-03-04T05:06:07.25Z",
	"2022-03-04T00:06:07-05:00":                     "2022-03-04T05:06:07Z",
	"2022-03-04T06:06:07+0100":                      "2022-03-04T05:06:07Z",
	"2022-03-04 05:06:07":                           "2022-03-04T05:06:07Z",
	"2022-03-04 05:06:07 UTC":                       "2022-03-04T05:06:07Z",
	"2022-03-04 05:06:07.000000001+00:00":           "2022-03-04T05:06:07.000000001Z",
	"2022-03-04 00:06:07.5 -0500 EST m=+0.00012345": "2022-03-04T05:06:07.5Z",
	"2022-03-04 05:06":                              "2022-03-04T05:06:00Z",
	"2022-03-04":                                    "2022-03-04T00:00:00Z",
	"1646370367":                                    "2022-03-04T05:06:07Z",
	"1646370367000":                                 "2022-03-04T05:06:07Z",
	"":                                              "never",
	"0001-01-01T00:00:00Z":                          "never",
	"2999-12-31T00:00:00Z":                          "never",
	"2999-12-30 19:00:00-05:00":                     "never",
	"2022-03-04 05:06:07 EST":                       "error", // several zones have that name
	"03/04/2022":                                    "error",
	"20220304":                                      "error",
}

func TestSpellingsOfAnExpiry(t *testing.T) {
	for text, want := range spellings {
		when, err := parseExpiry(text)
		got := when.Format(time.RFC3339Nano)
		if err != nil {
			got = "error"
		} else if when.IsZero() {
			got = "never"
		}
		if got != want {
			t.Errorf("parseExpiry(%q) = %s, want %s", text, got, want)
		}
	}
}

func FuzzValues(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Add("876000h0m0s")
	f.Fuzz(func(t *testing.T, text string) {
		if when, err := parseExpiry(text); err == nil && when.Year() > 0 {
			if again, err := parseExpiry(when.String()); err != nil || !again.Equal(when) {
				t.Errorf("%q is %v, which reads as %v, %v", text, when, again, err)
			}
		}
		if d, _ := parseLifetime(text); d < 0 || d >= neverLifetime {
			t.Errorf("parseLifetime(%q) = %v", text, d)
		}
		if n, _ := parseLimit(text); n < 0 {
			t.Errorf("parseLimit(%q) = %d", text, n)
		}
	})
}
