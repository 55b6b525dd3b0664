// Package cgroupfs is what the files of a memory cgroup mean, in both versions: which group a process is in, and a
// group's limit and use. Finding the group's directory is the caller's job, since that differs for another process.
package cgroupfs

import (
	"fmt"
	"slices"
	"strings"
)

// A Version is one of the kernel's two cgroup interfaces.
type Version string

// The versions, spelled as package cgroup's sources are.
const (
	V1 Version = "cgroup-v1"
	V2 Version = "cgroup-v2"
)

// KillsFile returns the name of the file in which a group counts its OOM kills, under [KillsKey].
func (v Version) KillsFile() string {
	if v == V1 {
		return "memory.oom_control"
	}
	return "memory.events"
}

// KillsKey is the key of the count in [Version.KillsFile].
const KillsKey = "oom_kill"

// A Membership is a process's place in the hierarchy that holds the memory controller.
type Membership struct {
	Version Version // "" if there is no such hierarchy
	Path    string
}

// ParseMembership reads /proc/PID/cgroup. On a hybrid host the v1 line wins, since the controller lives there.
func ParseMembership(text string) (Membership, error) {
	var found Membership
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		// The path may hold colons too.
		parts := strings.SplitN(line, ":", 3)
		if len(parts) != 3 || !strings.HasPrefix(parts[2], "/") {
			return Membership{}, fmt.Errorf("the line %.60q is not of the form id:controllers:/path", line)
		}
		if slices.Contains(strings.Split(parts[1], ","), "memory") {
			return Membership{V1, parts[2]}, nil
		}
		if parts[0] == "0" && parts[1] == "" {
			found = Membership{V2, parts[2]}
		}
	}
	return found, nil
}
