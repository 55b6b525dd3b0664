package jobs

import "context"

type argumentKey struct{}

type Runner struct {
	ctx  context.Context
	Stop func()
}

func NewRunner() *Runner {
	r := new(Runner)
	r.ctx, r.Stop = context.WithCancel(context.Background())
	go func() { <-r.ctx.Done() }()
	return r
}

func (r *Runner) Run(argument any, job func(context.Context) error) error {
	ctx, cancel := context.WithCancel(context.WithValue(r.ctx, argumentKey{}, argument)) // leak: context/field
	err := job(ctx)
	if err != nil {
		cancel()
	}
	return err
}
