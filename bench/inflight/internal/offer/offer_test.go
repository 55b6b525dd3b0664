package offer

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestSlowAnswersDoNotSlowTheOffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, err := Run(t.Context(), []Phase{{100, 4 * time.Second}, {10, time.Second}}, func(_ context.Context, i int) (Outcome, error) {
			if i%4 > 0 {
				return Refused, nil
			}
			time.Sleep(2 * time.Second)
			return Served, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		for name, c := range map[string][2]float64{
			"reached":       {log.Reached(0, 4*time.Second), 100},
			"reached later": {log.Reached(4*time.Second, 5*time.Second), 10},
			"served":        {log.Served(2*time.Second, 4*time.Second), 25},
			"refused":       {float64(log.Before(4 * time.Second).Count(Refused)), 300},
			"latency":       {log.Latency(Served, 0.99).Seconds(), 2},
		} {
			if c[0] != c[1] {
				t.Errorf("%s: got %v, want %v", name, c[0], c[1])
			}
		}
	})
}

func TestUnsentRequestsShowInTheRateReached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, _ := Run(t.Context(), []Phase{{mostOpen + 500, time.Second}}, func(context.Context, int) (Outcome, error) {
			time.Sleep(time.Minute)
			return Lost, nil
		})
		if got := log.Reached(0, time.Second); got != mostOpen || log.LastAnswer() != 0 {
			t.Errorf("reached %v, last answered at %v", got, log.LastAnswer())
		}
	})
}

func TestAWrongAnswerEndsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wrong := errors.New("wrong")
		log, err := Run(t.Context(), []Phase{{1, time.Hour}}, func(context.Context, int) (Outcome, error) { return Lost, wrong })
		if !errors.Is(err, wrong) || len(log) != 1 {
			t.Errorf("%d requests, %v", len(log), err)
		}
	})
}
