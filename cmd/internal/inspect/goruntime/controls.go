package goruntime

import "github.com/headroom/headroom/cmd/internal/inspect/memory"

// Controls are the addresses of the runtime's settings in the process. One that did not validate is 0.
type Controls struct {
	MemoryLimit    uint64 // an int64
	GCPercent      uint64 // an int32
	StopTheWorld   uint64 // an int32: GODEBUG's gcstoptheworld
	MemProfileRate uint64 // an int64

	// ReadsProfile is whether the program can read its own heap profile. If not, the linker has turned sampling off.
	ReadsProfile bool
}

// Controls returns the addresses of the settings.
func (r *Runtime) Controls() Controls {
	controls := Controls{
		MemProfileRate: r.profileRate(),
		ReadsProfile:   r.RuntimeFunc("MemProfile") != nil || r.RuntimeFunc("memProfileInternal") != nil,
	}
	if r.hasCounters {
		controls.MemoryLimit, controls.GCPercent = r.counters.controller+wordLimit*8, r.counters.controller+wordPercent*8
	}
	if r.hasCounters && r.findSemaphores() {
		controls.StopTheWorld = r.stopTheWorld()
	}
	return controls
}

// stopTheWorld returns the address that the runtime's own table of GODEBUG settings gives for gcstoptheworld, if the two
// functions that obey the setting read that address too. An entry begins with a name and a pointer to the value.
func (r *Runtime) stopTheWorld() uint64 {
	const name, entryWords = "gcstoptheworld", 3
	starts, paces := r.variables("gcStart"), r.variables("(*gcControllerState).startCycle")
	for at := r.Data.Start &^ 7; at < r.Data.End; at += uint64(len(r.scratch)) - (entryWords-1)*8 {
		if !memory.Fill(r.mem, at, r.scratch) {
			break
		}
		for i := 0; i+entryWords <= len(r.scratch)/8; i++ {
			if value := r.scratch.Word(i + 2); r.scratch.Word(i+1) == uint64(len(name)) && value%4 == 0 &&
				hasAll(starts, value) && hasAll(paces, value) && r.String(r.scratch.Word(i), uint64(len(name))) == name {
				return value
			}
		}
	}
	return 0
}

// HeapAddress returns some address in the heap's arenas: that of the first goroutine.
func (r *Runtime) HeapAddress() uint64 { return r.word(r.word(r.allgs)) }
