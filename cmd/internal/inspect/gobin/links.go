package gobin

import (
	"runtime/debug"
	"slices"
)

// Links reports whether the executable has a function, such as "Start", of the package at the root of a module.
func (b *Binary) Links(module, function string) bool {
	// Most builds list their modules, which saves reading every name.
	if b.Build.Main.Path+b.Build.Path != "" && len(b.Build.Deps) > 0 && b.Build.Main.Path != module &&
		!slices.ContainsFunc(b.Build.Deps, func(m *debug.Module) bool { return m.Path == module }) {
		return false
	}
	for i := range b.funcCount {
		if b.cString(b.nameOf(i)) == module+"."+function {
			return true
		}
	}
	return false
}
