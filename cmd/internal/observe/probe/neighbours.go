package probe

import (
	"maps"
	"slices"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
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

	// At the last scan.
	inGroup int64 // the cgroup's figure for them and this process
	scanned time.Time
}

func newNeighbours(fs kernel.FS, pid int) neighbours {
	tree := fs.NewTree()
	tree.Add(pid)
	return neighbours{fs: fs, scans: dutyCycle{ratio: 200, burst: 5 * time.Second}, tree: tree}
}

// moved reports whether the cgroup's figure for them has changed since the last scan.
func (n *neighbours) moved(inGroup int64) bool {
	return max(inGroup-n.inGroup, n.inGroup-inGroup) > bytesize.MiB
}

// follow is update for when the cgroup tells their sum. While that stays the same, they are seldom measured.
func (n *neighbours) follow(inGroup int64, subject int, list func() []int) {
	if n.scans.allows() && (n.moved(inGroup) || time.Since(n.scanned) > 5*time.Second) {
		n.inGroup, n.scanned = inGroup, time.Now()
		n.update(subject, list)
	}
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
