package audit

import (
	"sync"
	"time"
)

type entry struct {
	at     time.Time
	action string
	detail []byte
}

type Log struct {
	mu      sync.Mutex
	entries []entry
}

func (l *Log) Record(action string, detail []byte) {
	l.mu.Lock()
	l.entries = append(l.entries, entry{time.Now(), action, detail}) // leak: subslice/field
	l.mu.Unlock()
}
