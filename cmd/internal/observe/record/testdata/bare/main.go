// Command bare links no profiler, so the linker turns its heap sampling off. Given MODE, BASE and MOST, it loads BASE MiB,
// serves for a while, and then grows as MODE says until it has MOST MiB. It serves again, and exits.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"
)

type session struct {
	user *string
	body []byte
}

var (
	catalog  [][]byte
	sessions = map[int]*session{}
	uploads  [][]byte
	garbage  []byte
)

func main() {
	base, _ := strconv.Atoi(os.Args[2])
	most, _ := strconv.Atoi(os.Args[3])
	for range base {
		catalog = append(catalog, filled(1<<20))
		time.Sleep(5 * time.Millisecond)
	}
	calm, err := time.ParseDuration(os.Getenv("CALM"))
	if err != nil {
		calm = time.Second / 2
	}
	serve(calm)
	began := time.Now()
	for held := base; held < most; held++ {
		switch os.Args[1] {
		case "leak":
			for range 1 << 10 {
				remember()
			}
			serve(15 * time.Millisecond)
		case "burst":
			uploads = append(uploads, filled(1<<20))
		case "goroutines":
			for range 380 {
				go awaitReply(make(chan int))
			}
			serve(15 * time.Millisecond)
		}
		if os.Args[1] == "burst" && held%16 == 0 {
			fmt.Println(held, "MiB after", time.Since(began))
		}
	}
	serve(calm)
	runtime.KeepAlive(catalog)
}

//go:noinline
func remember() { sessions[len(sessions)] = &session{user: new(string), body: filled(896)} }

func awaitReply(reply chan int) { <-reply }

func serve(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		garbage = filled(128 << 10)
	}
}

func filled(size int) []byte {
	b := make([]byte, size)
	for i := 0; i < size; i += 4096 {
		b[i] = 1
	}
	return b
}
