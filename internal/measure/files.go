package measure

import (
	"bufio"
	"os"
	"strings"

	"github.com/headroom/headroom/internal/kernel"
)

// residentFiles returns the page cache that a process maps: of its executable and libraries, and of other files.
// Both are 0 if it cannot tell.
func residentFiles(process kernel.Proc) (code, data int64) {
	smaps, err := os.Open(process.Path("smaps"))
	if err != nil {
		return 0, 0
	}
	defer smaps.Close()
	resident, runs := map[string]int64{}, map[string]bool{} // by inode
	sizes := []kernel.Field{{Key: "Rss"}, {Key: "Anonymous"}}
	inode, lines := "0", bufio.NewScanner(smaps)
	for lines.Scan() {
		// Only a mapping's first line begins with no capital: "400000-4a2000 r-xp 00000000 fe:00 1234 /app".
		if line := lines.Bytes(); len(line) > 0 && (line[0] < 'A' || line[0] > 'Z') {
			if words := strings.Fields(string(line)); len(words) >= 5 {
				inode = words[4]
				runs[inode] = runs[inode] || strings.Contains(words[1], "x")
			}
		} else if inode != "0" && kernel.Scan(line, sizes) == nil {
			resident[inode] += sizes[0].Value - sizes[1].Value
		}
	}
	if lines.Err() != nil {
		return 0, 0
	}
	for inode, size := range resident {
		if runs[inode] {
			code += size
		} else {
			data += size
		}
	}
	return code, data
}
