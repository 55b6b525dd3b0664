// Publish measures sections of bench/results.md anew. A section is what stands between a comment that names it and
// its commands, and the next "<!-- end -->"; the commands' output replaces it. Run it from the repository's root, on
// a quiet machine. Each section is saved as it ends. One that fails keeps its figures, and the others still run.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/testenv/harness"
)

const page = "bench/results.md"

// section has the opening comment, with the name and the arguments of each "go run", and the closing one.
var section = regexp.MustCompile(`(?s)(<!-- ([\w-]+): ([^\n]*) -->\n).*?(<!-- end -->)`)

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	text, err := os.ReadFile(page)
	f.Check(func() error { return err })
	var names []string
	for _, match := range section.FindAllStringSubmatch(string(text), -1) {
		names = append(names, match[2])
		f.Help += fmt.Sprintf("  %-8s  %s\n", match[2], match[3])
	}
	f.Choose(&names, "only", names, "a `list` of the sections to measure; the others keep their figures")
	return func(ctx context.Context, r *harness.Results) (failed error) {
		for _, name := range names {
			r.Logf("== %s", name)
			if err := update(page, name, func(args string) ([]byte, error) { return goRun(ctx, args) }); err != nil {
				failed = errors.Join(failed, fmt.Errorf("%s is as it was: %w", name, err))
			}
		}
		return failed
	}
}

func goRun(ctx context.Context, args string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", strings.Fields("run "+args)...)
	cmd.Stderr = os.Stderr
	cmd.Cancel = func() error { return nil } // Ctrl-C has reached it too, and it has containers to remove
	return cmd.Output()
}

// update replaces one section of the file.
func update(file, name string, run func(args string) ([]byte, error)) error {
	text, err := os.ReadFile(file)
	updated := section.ReplaceAllStringFunc(string(text), func(old string) string {
		match := section.FindStringSubmatch(old)
		if match[2] != name {
			return old
		}
		body := match[1]
		for args := range strings.SplitSeq(match[3], "; ") {
			out, runErr := run(args)
			body += fmt.Sprintf("\n`go run %s`, in %s: %s", args, time.Now().UTC().Format("January 2006"), out)
			err = errors.Join(err, runErr)
		}
		return body + "\n" + match[4]
	})
	// The old page stays if the disk is full, as it may be after a benchmark.
	if err == nil {
		err = os.WriteFile(file+".new", []byte(updated), 0o644)
	}
	if err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}
