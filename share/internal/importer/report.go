package importer

import (
	"fmt"
	"strings"
)

// A Report says what an import did. Text from the source is quoted in it, so it is safe to print.
type Report struct {
	Copied     int   // files copied and verified
	Bytes      int64 // their content
	Present    int   // files that an earlier import copied, found equal
	Gone       int   // files that an earlier import copied, and that were deleted or have expired here
	Expired    int   // files left out because they have expired
	OwnerOnly  int   // of the copied, those that only the owner can download
	GuestLinks int   // copied
	Downloads  int   // lines of history copied

	Notes  []string // what the owner should know
	Failed []string // a line for each file that could not be copied
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// String lists the notes, the failures and the counts, a line each.
func (r Report) String() string {
	var b strings.Builder
	for _, note := range r.Notes {
		fmt.Fprintln(&b, "Note:", note)
	}
	for _, failure := range r.Failed {
		fmt.Fprintln(&b, "Failed:", failure)
	}
	fmt.Fprintf(&b, "Files copied and verified: %d (%d bytes)\n", r.Copied, r.Bytes)
	for _, line := range []struct {
		what  string
		count int
	}{
		{"  of them for the owner only", r.OwnerOnly},
		{"Files already there", r.Present},
		{"Files deleted or expired here since an earlier import, left out", r.Gone},
		{"Files expired, left out", r.Expired},
		{"Files that failed", len(r.Failed)},
		{"Guest links copied", r.GuestLinks},
		{"Downloads copied", r.Downloads},
	} {
		if line.count > 0 {
			fmt.Fprintf(&b, "%s: %d\n", line.what, line.count)
		}
	}
	return b.String()
}
