package probe

import (
	"maps"
	"slices"
	"time"

	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/recording"
)

// maxNeighbours is how many other processes a Reading names.
const maxNeighbours = 5

// neighbours are the other processes that count against a program's limit.
type neighbours struct {
	fs      kernel.FS
	scans   dutyCycle
	tree    *kernel.Tree // of the program
	largest []recording.Process
	total   int64 // their anonymous memory
}

func newNeighbours(fs kernel.FS, pid int) neighbours {
	tree := fs.NewTree()
	tree.Add(pid)
	return neighbours{fs: fs, scans: dutyCycle{ratio: 200, burst: 5 * time.Second}, tree: tree}
}

// update measures the processes that list returns, other than subject and this one, if that is affordable now.
func (n *neighbours) update(subject int, list func() []int) {
	if !n.scans.allows() {
		return
	}
	defer n.scans.spend(time.Now())
	n.largest, n.total = nil, 0
	for _, p := range n.fs.Consumers(slices.DeleteFunc(list(), func(pid int) bool { return pid == subject })) {
		if n.total += p.Anonymous; len(n.largest) < maxNeighbours {
			n.largest = append(n.largest, recording.Process{PID: int64(p.PID), Name: p.Name, Resident: p.Anonymous})
		}
	}
}

// family returns the program and its descendants.
func (n *neighbours) family() []int {
	n.tree.Update()
	return slices.Sorted(maps.Keys(n.tree.Members))
}
