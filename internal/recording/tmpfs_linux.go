package recording

import "syscall"

// InMemory reports whether dir is on tmpfs or ramfs, where files count against the memory limit.
func InMemory(dir string) bool {
	const tmpfs, ramfs = 0x01021994, 0x858458f6
	var stat syscall.Statfs_t
	return syscall.Statfs(dir, &stat) == nil && (uint32(stat.Type) == tmpfs || uint32(stat.Type) == ramfs)
}
