package formats

import "testing"

func TestSettings(t *testing.T) {
	for text, want := range map[string]string{
		`"GOMEMLIMIT=400MiB",`:                   "GOMEMLIMIT=400MiB ",
		"We set `GOMEMLIMIT` to 400 MiB.":        "GOMEMLIMIT=400MiB ",
		"GOGC=off GODEBUG=gctrace=1,a=2 ./app":   "GOGC=off GODEBUG=gctrace=1,a=2 ",
		"GOMEMLIMIT is not set":                  "",
		"GOOGLE_KEY=1 HEADROOM_TOKEN=1 MYGOGC=1": "",
	} {
		facts, _ := parse(openSettings, text)
		got := ""
		for _, s := range facts.Settings {
			got += s.Name + "=" + s.Value + " "
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzSettings(f *testing.F) { fuzzParser(f, openSettings, "GOMEMLIMIT=1GiB", "we set GOGC to 50") }
