package diagnose

import "slices"

// A doubt is something else that the evidence does not exclude, as the step that would.
type doubt struct {
	Step
	wide bool // the finding is then only a guess
}

// doubtIf notes that something else could look the same.
func (f *Finding) doubtIf(open bool, step Step) {
	if open {
		f.doubts = append(f.doubts, doubt{step, false})
	}
}

// guessIf notes that something else is as likely.
func (f *Finding) guessIf(open bool, step Step) {
	if open {
		f.doubts = append(f.doubts, doubt{step, true})
	}
}

// settle gives a finding its confidence, from how much the evidence excludes. p is the part that it explains, or nil.
// The explainer has said what its own pattern leaves open. What holds for every finding is added here.
func (s *situation) settle(f *Finding, p *part) {
	if p != nil {
		if !p.course.rises() && !p.suspect {
			f.doubtIf(p.share < threshold.Most, s.stepWhole())
			f.guessIf(p.share < threshold.Lead, s.stepWhole())
		}
		f.doubtIf(p.inferred, s.stepWhole())
		// Where memory was allocated may be innocent, and one short run does not show that it stays.
		unnamed := (p == &s.heap || p == &s.goroutines) && f.Holder == nil && !f.AtFault && s.run != nil
		if f.doubtIf(unnamed && !p.course.lasting(), s.stepHolder()); unnamed && s.operated() && f.Location != nil {
			f.cite(s.run.At, "No late walk of the heap names one holder, so the line below may be innocent")
		}
		// What a run held is no fault if it fitted. A leak is one anyway.
		f.doubtIf(s.end.unclear() && f.Kind != GoroutineLeak && !p.course.lasting(), stepEnding)
	}
	if (p != nil || f.Kind == OOMKill) && s.end.proof.Text != "" && (s.end.killed() || s.end.unclear()) {
		f.Evidence = append(f.Evidence, s.end.proof)
	}
	slices.SortStableFunc(f.doubts, func(a, b doubt) int { return count(b.wide) - count(a.wide) })
	switch {
	case len(f.doubts) == 0:
		f.Confidence = High
	case f.doubts[0].wide:
		f.Confidence = Low
	default:
		f.Confidence = Medium
	}
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// nextSteps has the widest doubts of the first finding, and the widest of each other.
func (s *situation) nextSteps(found []Finding) (steps []Step) {
	if len(found) == 0 {
		return s.stepsUndecided()
	}
	for i, f := range found {
		var own []Step
		for _, d := range f.doubts {
			own = append(own, d.Step)
		}
		if own = append(own, f.next...); i > 0 {
			own = own[:min(len(own), 1)]
		}
		steps = append(steps, own...)
	}
	return steps
}
