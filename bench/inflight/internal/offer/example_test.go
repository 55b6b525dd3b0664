package offer_test

import (
	"context"
	"fmt"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/offer"
)

func ExampleRun() {
	phases := []offer.Phase{{Rate: 100, Length: 100 * time.Millisecond}}
	log, err := offer.Run(context.Background(), phases, func(_ context.Context, i int) (offer.Outcome, error) {
		if i%5 == 0 {
			return offer.Refused, nil
		}
		return offer.Served, nil
	})
	fmt.Println(log.Count(offer.Served), log.Count(offer.Refused), err)
	// Output: 8 2 <nil>
}
