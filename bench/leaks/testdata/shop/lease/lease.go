package lease

import (
	"sync/atomic"
	"time"
)

type Table struct{ held atomic.Int64 }

func NewTable() *Table { return new(Table) }

type Lease struct {
	table    *Table
	subject  any
	timer    *time.Timer
	released atomic.Bool
}

func (t *Table) Grant(subject any) *Lease {
	t.held.Add(1)
	l := &Lease{table: t, subject: subject}
	l.timer = time.AfterFunc(6*time.Hour, l.Release) // leak: timer/method
	return l
}

func (l *Lease) Release() {
	if !l.released.Swap(true) {
		l.table.held.Add(-1)
	}
}
