package kernel

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A Version is one of the kernel's two cgroup interfaces.
type Version string

// The versions, spelled as package cgroup's sources are.
const (
	V1 Version = "cgroup-v1"
	V2 Version = "cgroup-v2"
)

// A membership is a process's place in the hierarchy that holds the memory controller.
type membership struct {
	version Version // "" if there is no such hierarchy
	path    string
}

// parseMembership reads /proc/PID/cgroup. On a hybrid host the v1 line wins, since the controller lives there.
func parseMembership(text string) (membership, error) {
	var found membership
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		// The path may hold colons too.
		parts := strings.SplitN(line, ":", 3)
		if len(parts) != 3 || !strings.HasPrefix(parts[2], "/") {
			return membership{}, fmt.Errorf("the line %.60q is not of the form id:controllers:/path", line)
		}
		if slices.Contains(strings.Split(parts[1], ","), "memory") {
			return membership{V1, parts[2]}, nil
		}
		if parts[0] == "0" && parts[1] == "" {
			found = membership{V2, parts[2]}
		}
	}
	return found, nil
}

// A mount shows the part of a cgroup hierarchy below root at the directory point.
type mount struct{ root, point string }

// parseMounts returns the mounts of one hierarchy from /proc/self/mountinfo. Other lines may hold anything.
func parseMounts(text string, version Version) ([]mount, error) {
	var mounts []mount
	seen := map[string]int{}
	isMountinfo := strings.TrimSpace(text) == ""
	for line := range strings.Lines(text) {
		before, after, separated := strings.Cut(line, " - ")
		isMountinfo = isMountinfo || separated
		if !strings.HasPrefix(after, "cgroup") {
			continue
		}
		fields, system := strings.Fields(before), strings.Fields(after)
		isV1 := system[0] == "cgroup" && slices.Contains(strings.Split(system[len(system)-1], ","), "memory")
		if len(fields) < 5 || !(version == V1 && isV1 || version == V2 && system[0] == "cgroup2") {
			continue
		}
		found := mount{root: unescape(fields[3]), point: path.Clean("/" + unescape(fields[4]))}
		// A later mount hides an earlier one at the same point.
		if i, hides := seen[found.point]; hides {
			mounts[i] = found
		} else {
			seen[found.point] = len(mounts)
			mounts = append(mounts, found)
		}
	}
	if !isMountinfo {
		return nil, errors.New(`no line has the " - " that is in every line of a mount table`)
	}
	return mounts, nil
}

// unescape undoes the kernel's octal escapes, such as \040 for a space.
func unescape(text string) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+4 <= len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+4], 8, 8); err == nil {
				c, i = byte(code), i+3
			}
		}
		plain.WriteByte(c)
	}
	return plain.String()
}

// directories returns the directory of the group and those of its parents, as far up as any mount shows.
// It returns none if no mount shows the group: another group's limit would be a wrong answer.
func directories(group string, mounts []mount) []string {
	var best []string
	for _, m := range mounts {
		below, ok := strings.CutPrefix(group+"/", strings.TrimSuffix(m.root, "/")+"/")
		if !ok || strings.Contains("/"+below, "/../") || strings.Count(below, "/") > maxDepth {
			continue
		}
		dirs := []string{path.Join(m.point, below)}
		for dir := dirs[0]; dir != m.point; {
			dir = path.Dir(dir)
			dirs = append(dirs, dir)
		}
		if len(dirs) > len(best) {
			best = dirs
		}
	}
	return best
}
