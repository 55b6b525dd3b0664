package selfsample

import (
	"testing"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/measure"
)

func TestOnlyACgroupHasAWorkingSet(t *testing.T) {
	for source, want := range map[cgroup.Source]int64{cgroup.V2: 130, cgroup.Host: 0} {
		r := measure.Reading{
			Memory: cgroup.Memory{Source: source, Limit: 1000, Use: cgroup.Use{Total: 100, Clean: 50, Inactive: 20}},
		}
		if got := workingSet(r); got != want {
			t.Errorf("%s: got %d, want %d", source, got, want)
		}
	}
}
