package steer

import (
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/policy"
)

// A claim is one program's on the slack: the room beside all live heaps, which garbage may fill.
type claim struct {
	core  int64 // what it has after a collection
	spare int64 // the garbage that it has now
}

// takesPart is false for a program that a lower limit would not move: its garbage is then memory like any other.
func (p *program) takesPart() bool { return p.steered && !p.decision.Resting && p.decision.Core > 0 }

func (s *Steerer) othersSpare(of *program) (spare int64) {
	for _, c := range s.otherClaims(of) {
		spare += c.spare
	}
	return spare
}

func (s *Steerer) otherClaims(of *program) (claims []claim) {
	for _, p := range s.programs {
		if p != of && p.takesPart() {
			claims = append(claims, claim{p.decision.Core, p.spare()})
		}
	}
	return claims
}

func (s *Steerer) shareOf(p *program) int64 {
	return share(p.decision.Settings.MemoryLimit, p.decision.Core, s.otherClaims(p))
}

// share returns the memory limit of a program that could have allowed if the others kept no garbage. The slack is divided
// in proportion to the cores, which is like one GOGC for all. What another holds beyond its share is not handed out before
// it has been given back.
func share(allowed, core int64, others []claim) int64 {
	slack, cores := allowed-core, core
	if len(others) == 0 || slack <= 0 || allowed == policy.NoMemoryLimit {
		return allowed
	}
	for _, other := range others {
		cores += other.core
	}
	part := func(core int64) int64 { return int64(float64(slack) * float64(core) / float64(cores)) }
	left := slack
	for _, other := range others {
		left -= max(part(other.core), other.spare)
	}
	// With no runway at all it would collect without end.
	return core + max(left, part(core)/4, min(slack, bytesize.MiB))
}
