package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/headroom/headroom/internal/testenv"
)

// A deployment is what became of a recommendation in real containers. Times are in seconds, less a container's start.
type deployment struct {
	kills              int
	limited, unlimited []float64
}

// deploy runs the plain program with exactly the recommended size and variables. Every second run is followed by one
// with no limit and no variable.
func (s stage) deploy(ctx context.Context, program []string, goRoot string, rec *recommendation) (d deployment, err error) {
	free := testenv.Spec{
		Command: append([]string{"/program"}, program[1:]...),
		Mounts:  map[string]string{"/program": program[0], goRoot: goRoot},
	}
	limited := free
	limited.Limit = rec.LimitBytes
	for name, value := range rec.Env {
		limited.Env = append(limited.Env, name+"="+value)
	}
	start, err := s.startTime(ctx, free)
	if err != nil {
		return d, err
	}
	measure := func(spec testenv.Spec, times *[]float64) error {
		result, err := s.docker.Run(ctx, spec)
		switch {
		case err != nil:
			return err
		case result.OOMKilled:
			d.kills++
		case !result.OK():
			return fmt.Errorf("in a container: %v", result)
		default:
			*times = append(*times, result.Wall.Seconds()-start)
		}
		return nil
	}
	for i := 0; i < s.containers && err == nil; i++ {
		if err = measure(limited, &d.limited); err == nil && i%2 == 0 {
			err = measure(free, &d.unlimited)
		}
	}
	return d, err
}

// startTime returns how long a container lives whose program refuses its arguments. Left in, it would dilute a slowdown.
func (s stage) startTime(ctx context.Context, spec testenv.Spec) (float64, error) {
	spec.Command = []string{spec.Command[0], "-wrong"}
	var times []float64
	for range 3 {
		result, err := s.docker.Run(ctx, spec)
		if err != nil {
			return 0, err
		}
		times = append(times, result.Wall.Seconds())
	}
	return slices.Min(times), nil
}
