// Hog takes memory on request, so that the rig can prove its limits real.
// Each argument is a step:
//
//	hold=N   take N MiB more, and touch every page
//	child=N  have a child hold N MiB, and outlive it
//	say=S    print the line S
//	sleep=D  wait for the duration D
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/testenv/pages"
)

var held [][]byte

func main() {
	for _, step := range os.Args[1:] {
		verb, arg, _ := strings.Cut(step, "=")
		if err := do(verb, arg); err != nil {
			log.Fatalf("%s: %v", step, err)
		}
	}
}

func do(verb, arg string) error {
	switch verb {
	case "hold":
		n, err := strconv.Atoi(arg)
		for range n {
			held = append(held, pages.Touch(make([]byte, 1<<20)))
		}
		return err
	case "child":
		fmt.Println("child:", exec.Command(os.Args[0], "hold="+arg).Run())
	case "say":
		fmt.Println(arg)
	case "sleep":
		d, err := time.ParseDuration(arg)
		time.Sleep(d)
		return err
	default:
		return fmt.Errorf("no such step")
	}
	return nil
}
