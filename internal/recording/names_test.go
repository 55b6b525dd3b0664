package recording

import (
	"strings"
	"testing"
	"time"
)

// What is known by its name may be removed to make room, so no name of ours may be missed or lead elsewhere.
func FuzzNames(f *testing.F) {
	for _, seed := range []string{"heap-5000ms-baseline.pb.gz", "trace-4398046511103ms.out", "../my-app"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if file, ok := ParseFile(name); ok && (file.Time < 0 || strings.ContainsAny(name, `/\`)) {
			t.Errorf("%q is taken for %+v", name, file)
		}
		run := strings.Replace(runPattern(Header{Started: time.Unix(1e9, 0), Program: name}), "*", "1", 1)
		if !IsRunName(run) || strings.ContainsAny(run, `/\*`) {
			t.Errorf("a run of %q is called %q", name, run)
		}
	})
}
