package cgroupfs_test

import (
	"fmt"

	"github.com/headroom/headroom/internal/kernel/cgroupfs"
)

func ExampleParseMembership() {
	hybrid := "4:memory:/docker/app\n0::/system.slice\n"
	member, err := cgroupfs.ParseMembership(hybrid)
	fmt.Println(member.Version, member.Path, member.Version.KillsFile(), err)
	// Output: cgroup-v1 /docker/app memory.oom_control <nil>
}
