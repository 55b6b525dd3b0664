package recording

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWalksKeepToTheLeastBudget(t *testing.T) {
	dir := t.TempDir()
	w := mustCreate(t, dir, epoch, MinBudget)
	const walks = 60
	for i := range walks {
		at := time.Duration(i*i*i) * time.Second
		holders := slices.Repeat([]Holder{{Time: at, Baseline: i == 3, Path: strings.Repeat("p", 400), Stack: strings.Repeat("s", 9000)}}, 50)
		must(t, w.Add(append(Walk(holders), using(at, mib))...))
	}
	var kept []time.Duration
	for _, h := range mustRead(t, w.Dir()).Holders {
		kept = append(kept, h.Time/time.Second)
	}
	kept = slices.Compact(kept)
	if len(kept) < 3 || kept[0] != 0 || kept[1] != 27 || kept[len(kept)-1] != 59*59*59 || diskUse(t, dir) > MinBudget/8 {
		t.Errorf("kept the walks of %d, in %d bytes", kept, diskUse(t, dir))
	}
}
