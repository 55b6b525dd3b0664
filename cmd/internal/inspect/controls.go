package inspect

// What follows is for a supervisor that steers its own child.

// Controls returns where the runtime keeps its settings.
func (p *Process) Controls() Controls { return p.rt.Controls() }

// BetweenCollections reports that no collection is under way. It is false until [Process.Controls] has found gcstoptheworld.
func (p *Process) BetweenCollections() bool { return p.rt.BetweenCollections() }

// MayStopTheWorld reports whether gcstoptheworld can become 1 with no risk of a deadlock. The process must be paused.
func (p *Process) MayStopTheWorld() bool { return p.rt.BetweenCollections() && !p.rt.HasLateAssist() }

// Links reports whether the program has a function, such as "Start", of the package at the root of a module.
func (p *Process) Links(module, function string) bool { return p.rt.Links(module, function) }

// HeapAddress returns some address in the Go heap, by which its mappings can be told from the others.
func (p *Process) HeapAddress() uint64 { return p.rt.HeapAddress() }

// Trim frees what was cached of the executable, which [Process.Figures] does not need.
func (p *Process) Trim() { p.rt.Constants.Empty() }
