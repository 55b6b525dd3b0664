package policy

// GOMEMLIMIT is soft. The program allocates while a collection marks, and where marking takes long (many pointers,
// fast allocation), the pacer lets that carry the heap a tenth past its goal: see revise in runtime/mgcpacer.go.
// The margins here are all nothing where marking is short. The growth margin costs CPU, so it is also nothing where
// a hard limit stands behind it. That cannot help a collection that has begun, which is left to lateGCMargin.

// pacerOvershoot is that tenth, less the 3% by which the goal is under the limit.
const pacerOvershoot = 0.07

// overshoot returns how far the heap may run past a GOMEMLIMIT.
func (t *tick) overshoot(memoryLimit int64) int64 {
	return min(t.activity.allocatedWhileMarking(), share(max(memoryLimit, 0), pacerOvershoot))
}

// growthMargin starts the next collection earlier while the live heap grows fast. The pacer expects as much work as
// last time, and when it finds more it moves the goal rather than slow the program.
func (t *tick) growthMargin(h heap, allowed int64) int64 {
	if !h.growing || t.sample.Go.MayStopTheWorld {
		return 0
	}
	return t.overshoot(3 * allowed)
}

// lateGCMargin lowers the limit while a collection is late, and harder the later it is. That takes the tenth back, and the
// program assists instead. A steady heap is left to its margin until it has eaten into the reserve.
func (t *tick) lateGCMargin(b bound, h heap, allowed int64) int64 {
	late := h.allocated - h.runwayUnder(allowed)
	if late <= 0 || !h.growing && b.room() > b.reserve {
		return 0
	}
	return min(t.overshoot(allowed)+3*late, t.activity.allocatedWhileMarking())
}
