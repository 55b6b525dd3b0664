//go:build !linux

package trial

// adoptOrphans has no way to.
func adoptOrphans() (end func()) { return func() {} }
