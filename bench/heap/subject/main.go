//go:build linux

// Subject builds a heap of a shape and size, prints a line of JSON about it, and waits for its input to end. It answers
// each line of input with the CPU seconds of one more collection.
//
//	subject SHAPE MIB
package main

import (
	"bufio"
	"container/list"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"sync"
	"syscall"
)

type session struct {
	user  *user
	token string
	body  []byte
}

type user struct {
	name  string
	owner *service
}

type service struct {
	mu       sync.Mutex
	sessions map[string]*session
	users    []*user
	counts   map[int64]int64
	recent   map[int]*list.Element
	order    list.List
	head     *node
	vertices []*vertex
}

type node struct {
	next *node
	_    [3]int64
}

type vertex struct {
	edges [4]*vertex
	_     [4]int64
}

var (
	svc     = &service{sessions: map[string]*session{}, counts: map[int64]int64{}, recent: map[int]*list.Element{}}
	forever = make(chan struct{})
	scratch [256][]byte
)

func remember(i int) {
	if i%100 == 0 && i/100 == len(svc.users) {
		svc.users = append(svc.users, &user{"user" + strconv.Itoa(i), svc})
	}
	token := fmt.Sprintf("%024d", i)
	svc.sessions[token] = &session{svc.users[rand.IntN(len(svc.users))], token, make([]byte, 112)}
}

func wait(started *sync.WaitGroup) {
	buffer := make([]byte, 4096+rand.IntN(512))
	started.Done()
	<-forever
	fmt.Println(buffer)
}

// shapes add the i'th item.
var shapes = map[string]func(i int){
	"objects": remember,
	"busy":    remember,
	"list":    func(int) { svc.head = &node{next: svc.head} },
	"maps":    func(i int) { svc.counts[int64(i)]++ },
	"lru":     func(i int) { svc.recent[i] = svc.order.PushFront(make([]byte, 128)) },
	"graph": func(i int) {
		v := new(vertex)
		svc.vertices = append(svc.vertices, v)
		for j := range v.edges {
			v.edges[j] = svc.vertices[rand.IntN(i+1)]
		}
	},
	"goroutines": func(int) {
		var started sync.WaitGroup
		started.Add(1)
		go wait(&started)
		started.Wait()
	},
}

// churn allocates at full speed, and replaces the holder's entries.
func churn(items int) {
	for i := 0; ; i++ {
		scratch[i%len(scratch)] = make([]byte, i%2048)
		if i%4 == 0 {
			svc.mu.Lock()
			remember(rand.IntN(items))
			svc.mu.Unlock()
		}
	}
}

func read(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// collect returns the CPU seconds of one collection.
func collect() float64 {
	var before, after syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &before) // it cannot fail
	runtime.GC()
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	return float64(after.Utime.Nano()+after.Stime.Nano()-before.Utime.Nano()-before.Stime.Nano()) / 1e9
}

func main() {
	if len(os.Args) != 3 || shapes[os.Args[1]] == nil {
		log.Fatal("usage: subject SHAPE MIB")
	}
	mib, _ := strconv.ParseInt(os.Args[2], 10, 64)
	runtime.MemProfile(nil, false) // so that the linker leaves sampling on, as it is in most servers
	debug.SetGCPercent(-1)
	items, add := 0, shapes[os.Args[1]]
	for size := int64(0); size < mib<<20/100*97; size = read("/gc/heap/live:bytes") {
		for ; items%256 != 0 || read("/memory/classes/heap/objects:bytes") < mib<<20; items++ {
			add(items)
		}
		collect()
	}
	debug.SetGCPercent(100)
	out := json.NewEncoder(os.Stdout)
	heap := map[string]int64{"Live": read("/gc/heap/live:bytes"), "Objects": read("/gc/heap/objects:objects")}
	if os.Args[1] == "busy" {
		go churn(items)
	}
	for in, err := bufio.NewScanner(os.Stdin), out.Encode(heap); err == nil && in.Scan(); {
		err = out.Encode(collect())
	}
}
