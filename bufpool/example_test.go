package bufpool_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
)

func Example() {
	pool := bufpool.New(bufpool.Options{Budget: 64 << 20})
	defer pool.Close()

	file := strings.NewReader("the whole file")
	buf, err := pool.Get(context.Background(), file.Len()) // waits while the budget is spent
	if err != nil {
		log.Fatal(err)
	}
	defer buf.Release()

	if _, err := io.ReadFull(file, buf.Bytes()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", buf.Bytes())
	// Output: the whole file
}

func ExamplePool_GetAll() {
	pool := bufpool.New(bufpool.Options{Budget: 3 << 20})
	defer pool.Close()

	// Two calls of Get could leave every worker holding its input, and waiting for an output.
	buffers, err := pool.GetAll(context.Background(), 1<<20, 2<<20)
	if err != nil {
		log.Fatal(err)
	}
	in, out := buffers[0], buffers[1]
	defer in.Release()
	defer out.Release()

	_, err = pool.TryGet(context.Background(), 1)
	fmt.Println(len(in.Bytes()), len(out.Bytes()), errors.Is(err, headroom.ErrNoRoom))
	// Output: 1048576 2097152 true
}
