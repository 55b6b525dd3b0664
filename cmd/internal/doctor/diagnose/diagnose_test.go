package diagnose

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func TestNoFactsGiveOnlySteps(t *testing.T) {
	if verdict := Diagnose(new(evidence.Facts)); len(verdict.Findings) > 0 || len(verdict.Next) == 0 {
		t.Errorf("the verdict is %+v", verdict)
	}
}
