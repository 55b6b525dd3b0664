package probe

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/headroom/headroom/internal/kernel/procfs"
	"github.com/headroom/headroom/internal/kernel/procmem"
	"github.com/headroom/headroom/internal/recording"
)

// maxNeighbours is how many other processes a Reading names.
const maxNeighbours = 5

// neighbours are the other processes that count against a program's limit.
type neighbours struct {
	proc    procfs.Dir
	looks   ration
	parents map[int]int // of every process, as it was first seen
	largest []recording.Process
	total   int64 // their anonymous memory
}

func newNeighbours(proc procfs.Dir) neighbours {
	return neighbours{proc: proc, looks: ration{ratio: 200, saving: 5 * time.Second}, parents: map[int]int{}}
}

// update measures the processes that list returns, other than subject and this one, if that is affordable now.
func (n *neighbours) update(subject int, list func() []int) {
	if !n.looks.allows() {
		return
	}
	defer n.looks.spend(time.Now())
	n.largest, n.total = nil, 0
	for _, pid := range list() {
		if pid == subject || pid == os.Getpid() {
			continue
		}
		id, known := n.proc.Stat(pid)
		memory, ok := procmem.ParseStatus(n.proc.Read(pid, "status"))
		if !known || !ok {
			continue
		}
		// Between vfork and exec, which is how Go starts a program, the kernel shows the parent's memory for both.
		if id.ForkedOnly {
			if parent, _ := procmem.ParseStatus(n.proc.Read(id.Parent, "status")); memory.Resident-memory.Anonymous == parent.Resident-parent.Anonymous {
				continue
			}
		}
		n.total += memory.Anonymous
		n.largest = append(n.largest, recording.Process{PID: int64(pid), Name: id.Name, Resident: memory.Resident})
	}
	slices.SortFunc(n.largest, func(a, b recording.Process) int { return cmp.Compare(b.Resident, a.Resident) })
	n.largest = n.largest[:min(len(n.largest), maxNeighbours)]
}

// family returns root and its descendants. Many kernels lack the "children" files, so it lists all processes.
func (n *neighbours) family(root int) []int {
	pids := n.proc.PIDs()
	slices.Sort(pids)
	maps.DeleteFunc(n.parents, func(pid, _ int) bool {
		_, alive := slices.BinarySearch(pids, pid)
		return !alive
	})
	children := map[int][]int{}
	for _, pid := range pids {
		if _, seen := n.parents[pid]; !seen {
			id, _ := n.proc.Stat(pid)
			n.parents[pid] = id.Parent
		}
		if pid != root {
			children[n.parents[pid]] = append(children[n.parents[pid]], pid)
		}
	}
	family := []int{root}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i]]...)
	}
	return family
}
