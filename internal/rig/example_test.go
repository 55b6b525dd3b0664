package rig_test

import (
	"context"
	"fmt"
	"log"

	"github.com/headroom/headroom/internal/rig"
)

// A program that takes 96 MiB meets a limit of 64. This needs Docker.
func Example() {
	docker, err := rig.Docker()
	if err != nil {
		log.Fatal(err)
	}
	hog, err := rig.Build("./hog")
	if err != nil {
		log.Fatal(err)
	}
	res, err := docker.Run(context.Background(), rig.Spec{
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
	childKilled := rig.Result{ExitCode: 0, OOMKilled: true}
	fmt.Println(childKilled.OK())
	// Output: false
}
