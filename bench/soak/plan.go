package main

import (
	"math/rand/v2"
	"slices"
	"time"
)

const (
	shortest     = 45 * time.Second
	longestRound = time.Minute
	fewestRounds = 8

	// tusLinger is how long tusd keeps a goroutine after each request, with a margin. A probe must not count those.
	tusLinger = 11 * time.Second
)

// An event is what begins a step.
type event string

const (
	nothing event = "load"
	shrink  event = "shrink"
	grow    event = "grow"
	crowd   event = "nearly full disk"
	fill    event = "full disk"
	free    event = "free the disk"
	kill    event = "kill"
	audit   event = "audit"
	warmUp  event = "warm-up probe"
	probe   event = "probe"
)

// A step is an event, and then a load for a while.
type step struct {
	event  event
	size   int // for shrink: which of each server's smaller limits
	level  level
	length time.Duration
}

// A level is a load.
type level struct {
	pace   float64 // a factor on the usual rates; 0 is no load
	burst  bool    // requests are slow and many, and want more memory than there is
	pieces bool    // some uploads go by tus
}

// A plan is rounds of steps. The first quarter have kills. In the others each server lives on, and is probed.
type plan [][]step

func newPlan(total time.Duration, seed uint64) plan {
	random := rand.New(rand.NewPCG(seed, 0))
	rounds := max(fewestRounds, int(total/longestRound))
	kills, warmUps := rounds/4, max(1, rounds/20)
	p := make(plan, rounds)
	for i := range p {
		end := probe
		if i < kills {
			end = kill
		} else if i < kills+warmUps {
			end = warmUp
		}
		p[i] = newRound(random, total/time.Duration(rounds), end, i%2 == 0)
	}
	return p
}

// newRound has a kill in place of a probe if end says so: in the burst, or else on the full disk.
func newRound(random *rand.Rand, length time.Duration, end event, inBurst bool) []step {
	steady := func() level { return level{pace: 0.25 + 1.25*random.Float64()} }
	burst := level{pace: 1, burst: true}
	pressed := min(length/4, 6*time.Second)
	part := func(percent int) time.Duration { return (length - pressed) * time.Duration(percent) / 100 }
	early := 5 + random.IntN(25)
	growAfter := pressed * time.Duration(60+random.IntN(30)) / 100

	steps := []step{
		{event: shrink, size: random.IntN(len(shareLimits.small)), level: steady(), length: part(early)},
		{event: nothing, level: steady(), length: part(35 - early)},
		{event: nothing, level: burst, length: growAfter},
		{event: grow, level: burst, length: pressed - growAfter},
		{event: crowd, level: steady(), length: part(10)},
		{event: fill, level: steady(), length: part(10)},
		{event: free, level: steady(), length: part(25)},
	}
	switch {
	case end != kill:
		steps = append(steps, step{event: end, length: part(20)})
	case inBurst:
		steps = slices.Insert(steps, 3, step{event: kill, level: burst, length: part(20)})
	default:
		steps = slices.Insert(steps, 6, step{event: kill, level: steady(), length: part(20)})
	}
	if end == kill {
		steps = append(steps, step{event: audit})
	}
	var ahead time.Duration // from the end of a step to the end of the round
	for i := len(steps) - 1; i >= 0; i-- {
		steps[i].level.pieces = end == kill || ahead >= tusLinger+part(20)
		ahead += steps[i].length
	}
	return steps
}
