package procfs_test

import (
	"fmt"

	"github.com/headroom/headroom/internal/kernel/procfs"
)

func ExampleParseStat() {
	stat, ok := procfs.ParseStat([]byte("7 (my (odd) app) S 1 7 7 0 -1 64 30 40 0 0 120 30 0 0 20 0 5 0 500 0"))
	fmt.Printf("%+v %v\n", stat, ok)
	// Output: {Name:my (odd) app Parent:1 Started:500 ForkedOnly:true Dead:false CPU:1.5s Faults:30 ChildFaults:40} true
}
