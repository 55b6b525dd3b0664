package supervise

import "syscall"

// killMembers kills the processes of the tree, after watching has finished, and reports whether any was alive.
func (w *watcher) killMembers() (found bool) {
	if w.tree == nil {
		return false
	}
	w.tree.refresh()
	for pid, m := range w.tree.members {
		// A zombie holds no memory, and is its new parent's to reap.
		if m.memory.total() > 0 && syscall.Kill(pid, syscall.SIGKILL) == nil {
			found = true
		}
	}
	return found
}
