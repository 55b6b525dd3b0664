package cli

import (
	"runtime/debug"
	"testing"
)

func TestVersionOf(t *testing.T) {
	commit := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef0123456789abcdef01234567"}
	for _, c := range []struct {
		build, module string
		settings      []debug.BuildSetting
		want          string
	}{
		{"go install", "v1.2.3", nil, "v1.2.3"},
		{"a clone that Go stamps", "v0.0.0-20260101000000-0123456789ab", []debug.BuildSetting{commit}, "v0.0.0-20260101000000-0123456789ab"},
		{"a clone", "(devel)", []debug.BuildSetting{commit, {Key: "vcs.modified", Value: "false"}}, "devel-0123456789ab"},
		{"an edited clone", "(devel)", []debug.BuildSetting{commit, {Key: "vcs.modified", Value: "true"}}, "devel-0123456789ab+dirty"},
		{"go run", "(devel)", nil, "devel"},
		{"no build information", "", nil, "devel"},
	} {
		if got := versionOf(&debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: c.settings}); got != c.want {
			t.Errorf("%s: got %q, want %q", c.build, got, c.want)
		}
	}
}
