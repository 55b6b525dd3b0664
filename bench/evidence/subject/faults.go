package main

import (
	"context"
	"strconv"
)

// Each fault returns a function that takes about one MiB more.
var faults = map[string]func() func(){
	"buffers":  global(strayUpload, 1),
	"sessions": global(strayLogin, mib/1000),
	"list":     global(strayEnqueue, mib/48),
	"rows":     global(strayScan, mib/200),
	"local":    strayDecoder,
	"garbage":  global(func() { reply = filled(4096) }, mib/4096),

	"receive": global(func() { go strayReceive(make(chan int)) }, 380),
	"select":  global(straySubscribe, 300),
	"holding": global(func() { go strayHold(filled(32<<10), make(chan []byte)) }, 30),
	"deep":    global(func() { go strayDescend(100) }, 100),
}

func global(step func(), times int) func() func() {
	return func() func() {
		return func() {
			for range times {
				step()
			}
		}
	}
}

type (
	straySession struct {
		user string
		body []byte
	}
	strayJob struct {
		next *strayJob
		_    [5]int64
	}
	strayRow struct {
		key string
		_   [20]float64
	}
)

var (
	uploads  [][]byte
	sessions = map[int]*straySession{}
	queue    *strayJob
	rows     []*strayRow
)

func strayUpload()  { uploads = append(uploads, filled(mib)) }
func strayLogin()   { sessions[len(sessions)] = &straySession{strconv.Itoa(len(sessions)), filled(896)} }
func strayEnqueue() { queue = &strayJob{next: queue} }
func strayScan()    { rows = append(rows, &strayRow{key: "row " + strconv.Itoa(len(rows))}) }

// strayDecoder keeps what it takes on its worker's stack alone.
func strayDecoder() func() {
	var parts [][]byte
	return func() {
		for range 16 {
			parts = append(parts, filled(mib/16))
		}
	}
}

func strayReceive(answer chan int) { <-answer }

func straySubscribe() {
	ctx, cancel := context.WithCancel(context.Background())
	events := make(chan int)
	go func() {
		defer cancel()
		select {
		case <-ctx.Done():
		case <-events:
		}
	}()
}

func strayHold(body []byte, out chan<- []byte) { out <- body }

//go:noinline
func strayDescend(depth int) int {
	if depth == 0 {
		select {}
	}
	var locals [4]int
	locals[depth%4] = depth
	return strayDescend(depth-1) + locals[depth%3]
}
