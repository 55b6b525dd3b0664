package supervise

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The kernel lists a user's groups before the memory, and a directory service may give one thousands.
func TestMemoryIsReadPastALongListOfGroups(t *testing.T) {
	proc := procReader{root: t.TempDir()}
	status := "Groups:\t" + strings.Repeat("1234567890 ", 2000) + "\nVmHWM:\t3 kB\nVmRSS:\t2 kB\nRssFile:\t1 kB\n"
	if err := os.Mkdir(filepath.Join(proc.root, "7"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(proc.root, "7", "status"), []byte(status), 0o600); err != nil {
		t.Fatal(err)
	}
	if now, peak := proc.resident(7); now != (footprint{held: 1024, files: 1024}) || peak != 3072 {
		t.Errorf("got %+v with a peak of %d", now, peak)
	}
}
