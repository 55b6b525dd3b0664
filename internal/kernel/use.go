package kernel

// Memory is one reading of a limit, and of what counts against it.
type Memory struct {
	Limit    int64  // 0 if there is none
	File     string // that holds it
	Use      Use
	UseKnown bool
}

// Use is what counts against a limit, by kind, in bytes. It converts to cgroup.Use, which explains the fields.
type Use struct {
	Total, Anonymous, Tmpfs, Kernel int64
	Dirty, Clean, KernelCache, Swap int64
	Inactive, Refaulted             int64
}

// Cache returns all that the kernel can take back.
func (u Use) Cache() int64 { return u.Clean + u.Dirty + u.KernelCache }

// WorkingSet returns the figure of Kubernetes: all that is charged, less inactive page cache.
func (u Use) WorkingSet() int64 { return max(u.Total+u.Cache()-u.Inactive, 0) }

// settle derives Total and Kernel from what is left of the kernel's overall figure once all that can be reclaimed is
// taken out, so that kinds we do not know of still count. The figures are not read at one instant and may disagree.
func (u *Use) settle(unreclaimable, fileLists int64) {
	u.Dirty = min(u.Dirty, fileLists)
	u.Clean = fileLists - u.Dirty
	u.Total = max(unreclaimable, 0)
	u.Tmpfs = min(u.Tmpfs, u.Total)
	u.Anonymous = min(u.Anonymous, u.Total-u.Tmpfs)
	u.Kernel = u.Total - u.Tmpfs - u.Anonymous
}
