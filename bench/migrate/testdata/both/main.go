// Both imports automemlimit and headroom. It prints GOMEMLIMIT in MiB before and after it takes memory outside Go.
package main

import _ "github.com/KimMachineGun/automemlimit"
import _ "github.com/headroom/headroom/auto"

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/debug"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/testenv/pages"
)

const mib = 1 << 20

func main() {
	late := flag.Bool("late", false, "call memlimit.Set once the governor has set a limit")
	flag.Parse()
	if *late {
		os.Unsetenv("AUTOMEMLIMIT") // it kept the import from setting anything
		if _, err := memlimit.Set(memlimit.WithProvider(memlimit.Limit(200 * mib))); err != nil {
			log.Fatal(err)
		}
	}
	before := debug.SetMemoryLimit(-1)

	memory, _, err := pages.Map(64 * mib)
	if err != nil {
		log.Fatal(err)
	}
	for i := range 64 {
		copy(memory[i*mib:], bytes.Repeat([]byte{1}, mib))
	}
	for headroom.Current().Running && headroom.Current().Use.Native < 48*mib {
		time.Sleep(10 * time.Millisecond)
	}
	time.Sleep(300 * time.Millisecond) // for the log, which does not hold up the governor
	fmt.Println(before/mib, debug.SetMemoryLimit(-1)/mib)
}
