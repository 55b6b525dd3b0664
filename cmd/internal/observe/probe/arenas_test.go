package probe

import (
	"fmt"
	"testing"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
)

func mapping(addresses, permissions, name string, mebibytes int) string {
	return fmt.Sprintf("%s %s 00000000 00:00 0      %s\nRss: 1 kB\nAnonymous:  %d kB\nAnonHugePages: 0 kB\n", addresses, permissions, name, mebibytes<<10)
}

var (
	executable = mapping("00400000-00600000", "r-xp", "/app", 0) + mapping("01a00000-01b00000", "rw-p", "[heap]", 1)
	// A thread's arena has the size and alignment of Go's.
	glibc = mapping("7f0000000000-7f0003000000", "rw-p", "", 48) + mapping("7f0003000000-7f0004000000", "---p", "", 0) +
		mapping("7f0006100000-7f0006200000", "r-xp", "/lib/libc.so.6", 0)
	randomBase = mapping("2a5f34000000-2a5f35400000", "---p", "", 0) + mapping("2a5f35400000-2a5f3b400000", "rw-p", "", 90) +
		mapping("2a5f3b400000-2a5f3c000000", "---p", "", 0)
)

func TestReadArenas(t *testing.T) {
	const mib = bytesize.MiB
	for name, c := range map[string]struct {
		heap string
		want arenas
	}{
		"at a random base": {randomBase, arenas{true, 90 * mib, 96 * mib, 49 * mib}},
		"before Go 1.26": {mapping("c000000000-c002000000", "rw-p", "", 20) + mapping("c002000000-c004000000", "---p", "", 0),
			arenas{true, 20 * mib, 32 * mib, 49 * mib}},
		"named": {mapping("4000000000-4002000000", "rw-p", "[anon: Go: heap]", 20) +
			mapping("4002000000-4004000000", "---p", "[anon: Go: heap reservation]", 0), arenas{true, 20 * mib, 32 * mib, 49 * mib}},
		"not Go":                 {"", arenas{others: 49 * mib}},
		"a file at such a place": {mapping("c000000000-c004000000", "rw-p", "/data/db", 2), arenas{others: 51 * mib}},
	} {
		root := t.TempDir()
		writeFiles(t, root, map[string]string{"proc/7/smaps": executable + c.heap + glibc})
		if got, err := readArenas(kernel.FS(root).Proc(7), "smaps"); err != nil || got != c.want {
			t.Errorf("%s: %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}
