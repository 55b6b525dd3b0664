// Doctor runs each published case before and after its fix, in a container,
// gives headroom doctor the evidence that a person would have, and prints the
// verdict beside the known cause. It then times the doctor on large inputs.
//
//	go run ./bench/doctor
//	go run ./bench/doctor -workloads flags -keep evidence
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/headroom/headroom/internal/testenv/harness"
)

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	var names []string
	var runs int
	for _, c := range forms() {
		names = append(names, c.name)
	}
	names = append(slices.Compact(names), "speed")
	f.Choose(&names, "workloads", names, "a `list`")
	keep := f.String("keep", "", "a new `folder` to leave the evidence in")
	scale := f.Float64("scale", 1, "multiplies the 1 GB log and the million goroutines")
	f.Count(&runs, "runs", 3, 1, "of the doctor, on each input that is timed")
	f.Require("-scale must be from 0.001 to 10", func() bool { return *scale >= 0.001 && *scale <= 10 })

	return func(ctx context.Context, r *harness.Results) error {
		for _, c := range forms() {
			if !slices.Contains(names, c.name) {
				continue
			}
			r.Logf("%s, %s", c.name, c.form)
			out := filepath.Join(cmp.Or(*keep, r.Dir), c.name+"-"+c.form)
			if _, err := os.Stat(out); err == nil {
				return fmt.Errorf("%s exists, and two runs' evidence must not mix; give -keep a new folder", out)
			}
			if err := c.judge(ctx, r, out); err != nil {
				return fmt.Errorf("%s, %s: %w", c.name, c.form, err)
			}
		}
		if !slices.Contains(names, "speed") {
			return nil
		}
		for _, in := range inputs(*scale) {
			if err := in.measure(ctx, r, runs); err != nil {
				return err
			}
		}
		return nil
	}
}
