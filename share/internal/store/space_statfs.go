//go:build linux || darwin || freebsd

package store

import "syscall"

// diskSpace returns the size of the file system that holds path and what is free of it, or zeros.
func diskSpace(path string) (total, free int64) {
	var fs syscall.Statfs_t
	if syscall.Statfs(path, &fs) != nil {
		return 0, 0
	}
	return int64(fs.Blocks) * int64(fs.Bsize), int64(fs.Bavail) * int64(fs.Bsize)
}
