package main

import (
	"bytes"
	"container/list"
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// secret is in every key and value, and must be in no report.
var secret = os.Getenv("PLANTED_SECRET")

var small = os.Getenv("PLANTED_SMALL") != ""

func key(i int) string { return fmt.Sprintf("%s-%032d", secret, i) }

func payload(size int) []byte { return []byte(strings.Repeat(secret, size/len(secret)+1)[:size]) }

type session struct {
	token string
	body  []byte
	owner *Store
}

const sessions = 20000

type Store struct {
	mu      sync.Mutex
	byToken map[string]*session
	events  []event
}

type event struct {
	at   int64
	text string
}

func (s *Store) remember(i int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := key(i)
	s.byToken[token] = &session{token, payload(200), s} // adds: map
}

type Server struct {
	name string
	ctx  context.Context
	stop func()
}

type node struct {
	next *node
	data [5]int64
}

type LRU struct {
	items map[int]*list.Element
	order *list.List
}

type shard struct {
	mu   sync.Mutex
	rows map[int64][]byte
}

type Sharded struct{ shards [32]*shard }

type Sink interface{ Put([]byte) }

type memorySink struct{ kept [][]byte }

//go:noinline
func (m *memorySink) Put(b []byte) {
	m.kept = append(m.kept, b) // adds: interface
}

type Config struct{ routes map[string]string }

// A Service is reached only through a library's global and a closure.
type Service struct {
	name string
	seen map[uint32][]byte
}

//go:noinline
func newService() *Service { return &Service{key(0), map[uint32][]byte{}} }

// A Journal has no type descriptor, and the shape of some private types of the standard library.
type Journal struct {
	lines []string
	name  string
}

var (
	journal     = &Journal{}
	output      bytes.Buffer
	store       = &Store{byToken: map[string]*session{}}
	server      *Server
	head        *node
	recent      *LRU
	table       *Sharded
	sink        Sink
	record      func(int)
	registry    sync.Map
	queue       chan []byte
	prefixes    [][]byte
	left, right []*[1024]byte
	config      atomic.Pointer[Config]
	forever     = make(chan struct{})
)

func worker(started *sync.WaitGroup) {
	buffer := payload(16 << 10)
	started.Done()
	<-forever // adds: goroutines
	fmt.Println(len(buffer), buffer)
}

func collector(started *sync.WaitGroup) {
	totals := map[int]*event{}
	for i := 0; i < 60000 && (!small || i < 300); i++ {
		totals[i] = &event{text: key(i)} // adds: local
	}
	started.Done()
	<-forever
	fmt.Println(totals)
}

//go:noinline
func newRecorder() func(int) {
	seen := map[string]int{}
	return func(i int) {
		seen[key(i)]++ // adds: closure
	}
}

//go:noinline
func times(n int, f func(int)) {
	if small && n > 1000 {
		n = 300
	}
	for i := 0; i < n; i++ {
		f(i)
	}
}

type plant struct {
	name string
	grow func()
}

var plants = []plant{
	{"map", func() { times(sessions, store.remember) }},
	{"slice", func() {
		times(50000, func(i int) {
			store.events = append(store.events, event{text: key(i)}) // adds: slice
		})
	}},
	{"context", func() {
		server = &Server{name: key(0)}
		server.ctx, server.stop = context.WithCancel(context.Background())
		times(30000, func(i int) {
			ctx, cancel := context.WithCancel(context.WithValue(server.ctx, &sink, key(i))) // adds: context
			_, _ = ctx, cancel
		})
	}},
	{"list", func() {
		times(150000, func(int) {
			head = &node{next: head} // adds: list
		})
	}},
	{"lru", func() {
		recent = &LRU{map[int]*list.Element{}, list.New()}
		times(30000, func(i int) {
			recent.items[i] = recent.order.PushFront(key(i)) // adds: lru
		})
	}},
	{"shards", func() {
		table = new(Sharded)
		times(len(table.shards), func(i int) { table.shards[i] = &shard{rows: map[int64][]byte{}} })
		times(30000, func(i int) {
			table.shards[i%len(table.shards)].rows[int64(i)] = payload(100) // adds: shards
		})
	}},
	{"interface", func() {
		sink = new(memorySink)
		times(20000, func(int) { sink.Put(payload(250)) })
	}},
	{"closure", func() {
		record = newRecorder()
		times(60000, record)
	}},
	{"sync.Map", func() {
		times(20000, func(i int) {
			registry.Store(key(i), payload(128)) // adds: sync.Map
		})
	}},
	{"channel", func() {
		queue = make(chan []byte, 8000)
		times(5000, func(int) {
			queue <- payload(1000) // adds: channel
		})
	}},
	{"pinned", func() {
		times(200, func(int) { // 32 KiB is the least that has a span of its own
			prefixes = append(prefixes, payload(32 << 10)[:16]) // adds: pinned
		})
	}},
	{"shared", func() {
		times(6000, func(int) {
			block := new([1024]byte)
			left, right = append(left, block), append(right, block)
		})
	}},
	{"atomic", func() {
		c := &Config{map[string]string{}}
		times(30000, func(i int) {
			c.routes[key(i)] = key(-i) // adds: atomic
		})
		config.Store(c)
	}},
	{"callback", func() {
		s := newService()
		flag.Usage = func() {
			s.seen[uint32(len(s.seen))] = payload(200) // adds: callback
		}
		times(15000, func(int) { flag.Usage() })
	}},
	{"buffer", func() {
		times(3000, func(int) {
			output.Write(payload(1000)) // adds: buffer
		})
	}},
	{"literal", func() {
		times(30000, func(i int) { journal.lines = append(journal.lines, key(i)) })
	}},
	{"timers", func() {
		times(5000, func(int) {
			body := payload(1000)
			time.AfterFunc(time.Hour, func() { fmt.Println(body) }) // adds: timers
		})
	}},
	{"goroutines", func() {
		var started sync.WaitGroup
		started.Add(500)
		times(500, func(int) { go worker(&started) })
		started.Wait()
	}},
	{"local", func() {
		var started sync.WaitGroup
		started.Add(1)
		go collector(&started)
		started.Wait()
	}},
}
