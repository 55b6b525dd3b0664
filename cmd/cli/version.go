// Package cli holds what the two commands share: their version and their shell completions.
package cli

import (
	"cmp"
	"runtime/debug"
)

// released is set by the linker in a release archive. Go's own stamp does not give the repository's tag to a module
// below its root, such as headroom-share's.
var released string

// Version names this build: the tag for a release archive or "go install", and the commit for a build from a clone.
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return cmp.Or(released, versionOf(info))
}

func versionOf(info *debug.BuildInfo) string {
	if v := info.Main.Version; v != "" && v != "(devel)" {
		return v
	}
	var commit, dirty string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = "-" + setting.Value[:min(12, len(setting.Value))]
		case setting.Key == "vcs.modified" && setting.Value == "true":
			dirty = "+dirty"
		}
	}
	return "devel" + commit + dirty
}
