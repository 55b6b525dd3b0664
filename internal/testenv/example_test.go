package testenv_test

import (
	"context"
	"fmt"
	"log"

	"github.com/headroom/headroom/internal/testenv"
)

// A program that takes 96 MiB meets a limit of 64. This needs Docker.
func Example() {
	docker, err := testenv.Docker()
	if err != nil {
		log.Fatal(err)
	}
	hog, err := testenv.Build("./hog")
	if err != nil {
		log.Fatal(err)
	}
	res, err := docker.Run(context.Background(), testenv.Spec{
		Command: []string{"/hog", "hold=96"},
		Mounts:  map[string]string{"/hog": hog},
		Limit:   64 << 20,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.OOMKilled)
}

func ExampleResult_OK() {
	childKilled := testenv.Result{ExitCode: 0, OOMKilled: true}
	fmt.Println(childKilled.OK())
	// Output: false
}
