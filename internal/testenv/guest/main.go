//go:build linux

// Command guest is the program that the governor's tests run under real limits. It imports auto, so HEADROOM=off
// makes it an ordinary program. Its arguments are steps, done in order, such as "live=100 churn=2000"; sizes are in
// MiB. At the end it prints the governor's state and the worst pressure as JSON.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/headroom/headroom"
	_ "github.com/headroom/headroom/auto"
)

func main() {
	var worst atomic.Int64
	headroom.OnPressure(func(s headroom.State) { worst.Store(max(worst.Load(), int64(s.Pressure))) })
	for _, arg := range os.Args[1:] {
		name, text, _ := strings.Cut(arg, "=")
		n, err := strconv.Atoi(text)
		step := steps[name]
		if err != nil || step == nil {
			log.Fatalf("no such step: %s", arg)
		}
		step(n)
	}
	check(json.NewEncoder(os.Stdout).Encode(struct {
		headroom.State
		Worst int64
	}{headroom.Current(), worst.Load()}))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
