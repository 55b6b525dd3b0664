package bufpool_test

import (
	"slices"
	"testing"

	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/internal/gate"
)

func TestOnlyAPoolWithNoBudgetAndNoGovernorWarnsAndOnlyOnce(t *testing.T) {
	var warned []string
	defer func(log func(string)) { gate.Ungoverned = log }(gate.Ungoverned)
	gate.Ungoverned = func(what string) { warned = append(warned, what) }
	use := func(t *testing.T, budget int64, want ...string) {
		t.Helper()
		warned = nil
		pool := bufpool.New(bufpool.Options{Budget: budget})
		defer pool.Close()
		for range 3 {
			defer mustGet(t, pool, 64*kib).Release()
		}
		if !slices.Equal(warned, want) {
			t.Errorf("with a budget of %d it warned of %q, want %q", budget, warned, want)
		}
	}
	use(t, mib)
	use(t, 0, "a buffer pool with no budget")
	govern(t)
	use(t, 0)
}
