// Package witness collects, from inside a program, what a person on call would
// fetch from outside it: profiles, execution traces and the cgroup's files.
//
// Importing it starts it, if DirVariable is set. Each file has a number that
// rises with time, and appears only once it is whole.
package witness

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime/pprof"
	"runtime/trace"
	"time"

	"github.com/headroom/headroom/internal/kernel"
)

// DirVariable names the environment variable that holds the folder to write in.
const DirVariable = "WITNESS_DIR"

const (
	sampleEvery = 400 * time.Millisecond
	traceLength = 2 * time.Second
)

// cgroupFiles are those of both versions, of which one is missing.
var cgroupFiles = []string{
	"memory.max", "memory.current", "memory.stat",
	"memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "memory/memory.stat",
}

func init() {
	if dir := os.Getenv(DirVariable); dir != "" {
		go func() { log.Fatal("witness: ", sample(dir)) }()
		go func() { log.Fatal("witness: ", record(dir)) }()
		if port := os.Getenv(PortVariable); port != "" {
			go func() { log.Fatal("witness: ", bridge(dir, port)) }()
		}
	}
}

func sample(dir string) error {
	for n := 1; ; n++ {
		time.Sleep(sampleEvery)
		for name, write := range map[string]func(*os.File) error{
			"heap-%04d.pb.gz":     func(f *os.File) error { return pprof.Lookup("heap").WriteTo(f, 0) },
			"goroutines-%04d.txt": func(f *os.File) error { return pprof.Lookup("goroutine").WriteTo(f, 1) },
			"cgroup-%04d.txt":     writeCgroup,
		} {
			if err := save(dir, fmt.Sprintf(name, n), write); err != nil {
				return err
			}
		}
	}
}

func record(dir string) error {
	for n := 1; ; n++ {
		err := save(dir, fmt.Sprintf("trace-%04d.out", n), func(f *os.File) error {
			if err := trace.Start(f); err != nil {
				return err
			}
			time.Sleep(traceLength)
			trace.Stop()
			return nil
		})
		if err != nil {
			return err
		}
	}
}

// writeCgroup prints as grep does when it is given several files.
func writeCgroup(f *os.File) error {
	var text bytes.Buffer
	for _, name := range cgroupFiles {
		file, err := kernel.Open(kernel.System.Path("sys/fs/cgroup", name))
		if err != nil {
			continue
		}
		content, _ := file.Read()
		for line := range bytes.Lines(content) {
			fmt.Fprintf(&text, "%s:%s", file.Path(), line)
		}
		file.Close()
	}
	_, err := text.WriteTo(f)
	return err
}

func save(dir, name string, write func(*os.File) error) error {
	f, err := os.Create(filepath.Join(dir, "."+name))
	if err != nil {
		return err
	}
	defer f.Close()
	if err := write(f); err != nil {
		return err
	}
	return os.Rename(f.Name(), filepath.Join(dir, name))
}
