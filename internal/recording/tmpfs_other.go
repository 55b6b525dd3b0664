//go:build !linux

package recording

// InMemory reports whether dir is on tmpfs, which only Linux is asked.
func InMemory(dir string) bool { return false }
