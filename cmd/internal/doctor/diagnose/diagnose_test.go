package diagnose

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func TestRankOrder(t *testing.T) {
	for _, c := range []struct {
		name          string
		first, second Finding
	}{
		{"the surest", Finding{Confidence: High}, Finding{Confidence: Medium, Share: 1}},
		{"the largest", Finding{Share: 0.6}, Finding{Share: 0.3}},
		{"a cause before its symptom", Finding{Confidence: Medium, Explains: []Kind{"second"}}, Finding{Confidence: High}},
		{"but not a hint", Finding{Confidence: High}, Finding{Confidence: Low, Explains: []Kind{"first"}}},
	} {
		c.first.Kind, c.second.Kind = "first", "second"
		found := []Finding{c.second, c.first}
		if rank(found); found[0].Kind != "first" || found[1].Kind != "second" {
			t.Errorf("%s: the order is %s, %s", c.name, found[0].Kind, found[1].Kind)
		}
	}
}

func TestNoFactsGiveOnlySteps(t *testing.T) {
	if verdict := Diagnose(new(evidence.Facts)); len(verdict.Findings) > 0 || len(verdict.Next) == 0 {
		t.Errorf("the verdict is %+v", verdict)
	}
}
