package graph

import (
	"fmt"
	"runtime/debug"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// An abort is the panic that ends work from within its inner loops.
type abort struct{ err error }

// Try runs work that uses a graph which may have spilled. A disk that is full or fails gives an error, and not a crash.
func Try(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case abort:
			err = fault.err
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("the disk that had the tables of the walk has failed: %v", fault)
		default:
			panic(fault)
		}
	}()
	return work()
}

// poll ends the building of the graph if its context or its ration has ended. It is cheap enough for a loop over nodes.
func (g *Graph) poll() {
	if g.polls++; g.polls%256 == 0 {
		g.abortIfEnded()
	}
}

func (g *Graph) abortIfEnded() {
	if !memory.MayTake(g.memory, 0) {
		panic(abort{ErrNoRoom})
	}
	if err := g.ctx.Err(); err != nil {
		panic(abort{err})
	}
}
