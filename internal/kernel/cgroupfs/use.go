package cgroupfs

// Use is what counts against a limit, by kind, in bytes. It converts to cgroup.Use, which explains the fields.
type Use struct {
	Total, Anonymous, Tmpfs, Kernel int64
	Dirty, Clean, KernelCache, Swap int64
	Inactive, Refaulted             int64
}

// Settle derives Total and Kernel from what is left of the kernel's overall figure once all that can be reclaimed is
// taken out, so that kinds we do not know of still count. The figures are not read at one instant and may disagree.
func (u *Use) Settle(unreclaimable, fileLists int64) {
	u.Dirty = min(u.Dirty, fileLists)
	u.Clean = fileLists - u.Dirty
	u.Total = max(unreclaimable, 0)
	u.Tmpfs = min(u.Tmpfs, u.Total)
	u.Anonymous = min(u.Anonymous, u.Total-u.Tmpfs)
	u.Kernel = u.Total - u.Tmpfs - u.Anonymous
}
