package formats

import (
	"slices"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func TestSteering(t *testing.T) {
	const (
		attrs  = ` limit_bytes=134217728 source=user from=x GOMEMLIMIT=127506841 GOGC=100 plan="GOMEMLIMIT is steered; GOGC is raised by need"` + "\n"
		starts = "INFO headroom: governing memory" + attrs
		trial  = "INFO headroom: observing memory; these settings are not applied" + attrs
		dump   = "goroutine 6 [select]:\ngithub.com/headroom/headroom.(*governor).loop(0x1)\n\t/src/loop.go:30 +0x1\n\n" +
			"goroutine 1 [sleep]:\nmain.main()\n\t/src/main.go:3 +0x1\n"
	)
	moment := func(at, setting string) string {
		return "headroom: snapshot: at " + at + ": limit 128 MiB, Go 33.8 MiB, GOMEMLIMIT " + setting + " MiB;\n"
	}
	for text, want := range map[string]evidence.SteeringMode{
		"GOMEMLIMIT=100MiB\n": evidence.Ungoverned,
		starts:                evidence.Steers,
		trial:                 evidence.Observes,
		`{"msg":"headroom: governing memory","GOMEMLIMIT":60817408,"plan":"GOMEMLIMIT is yours and kept; GOGC is left alone"}`: evidence.Overridden,
		trial + starts: evidence.Steers,
		`{"msg":"headroom: governing memory","limit":"128 MiB","GOMEMLIMIT":"58 MiB, yours and kept","GOGC":"100"}`: evidence.Overridden,
		`headroom: governing memory GOMEMLIMIT="122 MiB" GOGC="50, yours and kept"`:                                 evidence.Steers,
		starts + `headroom: other code has changed a setting, which stays as set GOMEMLIMIT="58 MiB"`:               evidence.Overridden,
		"headroom: refusing work for lack of memory refused=1\n":                                                    evidence.Runs,
		"headroom_governor_observing 0\nheadroom_pressure_level 0\n":                                                evidence.Runs,
		dump:                        evidence.Runs,
		dump + "HEADROOM=observe\n": evidence.Ungoverned,
		moment("1s", "120") + moment("2s", "120") + moment("3s", "120"): evidence.Ungoverned,
		moment("1s", "120") + moment("2s", "90") + moment("3s", "60"):   evidence.Steers,
	} {
		if got := ReadText("paste", text).Steering.Mode; got != want {
			t.Errorf("%q gives mode %d, want %d", text, got, want)
		}
	}
	facts := ReadText("paste", trial)
	if slices.ContainsFunc(facts.Settings, func(s evidence.Setting) bool { return s.Name == "GOMEMLIMIT" }) || len(facts.Limits) != 1 || facts.Limits[0].Bytes != 128<<20 {
		t.Errorf("a trial has a limit and sets nothing, but got %+v and %+v", facts.Limits, facts.Settings)
	}
}
