//go:build !linux && !darwin && !freebsd

package store

// diskSpace knows nothing here, so a full disk is found by the write that fails.
func diskSpace(string) (total, free int64) { return 0, 0 }
