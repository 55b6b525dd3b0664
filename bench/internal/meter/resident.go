package meter

import (
	"fmt"
	"os"
	"strings"
)

// Resident returns this process's resident memory in bytes, now and at its
// peak. Unlike [Report.Peak] it includes the executable's pages. It needs Linux.
func Resident() (now, peak int64, err error) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, 0, err
	}
	for name, into := range map[string]*int64{"VmRSS:": &now, "VmHWM:": &peak} {
		_, rest, _ := strings.Cut(string(status), name)
		if _, err := fmt.Sscan(rest, into); err != nil {
			return 0, 0, fmt.Errorf("%s in /proc/self/status: %w", name, err)
		}
	}
	return now << 10, peak << 10, nil
}
