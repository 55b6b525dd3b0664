package store_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/headroom/headroom/share/internal/store"
)

func Example() {
	must := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	must(err)
	defer os.RemoveAll(dir)
	ctx := context.Background()
	s, err := store.Open(ctx, filepath.Join(dir, "store.db"), store.Options{})
	must(err)
	defer s.Close()

	entry, err := s.Put(ctx, store.Entry{Name: "hello.txt"}, strings.NewReader("hello, world"))
	must(err)
	file, err := s.OpenFile(ctx, entry.ID)
	must(err)
	defer file.Close()
	_, err = file.Seek(-5, io.SeekEnd)
	must(err)
	end, err := io.ReadAll(file)
	must(err)
	fmt.Println(entry.Name, entry.Size, string(end))
	// Output: hello.txt 12 world
}
