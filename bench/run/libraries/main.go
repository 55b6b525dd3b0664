// Libraries does the everyday work of some widely used Go libraries. It knows nothing of headroom unless it is built
// with the tag auto.
//
//	libraries types|html|yaml|protobuf
//	libraries serve ADDRESS
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/html"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
)

func main() {
	jobs := map[string]func() error{"types": checkTypes, "html": crawl, "yaml": watchManifests, "protobuf": relay, "serve": serve}
	if len(os.Args) < 2 || jobs[os.Args[1]] == nil {
		log.Fatal("usage: libraries types|html|yaml|protobuf|serve ADDRESS")
	}
	if err := jobs[os.Args[1]](); err != nil {
		log.Fatal(err)
	}
}

// A cache keeps the last of what was made, as an informer or a crawler does.
type cache[T any] []atomic.Pointer[T]

// fill makes count items on two goroutines.
func (c cache[T]) fill(count int, item func(i int) (*T, error)) error {
	const workers = 2
	var group errgroup.Group
	for worker := range workers {
		group.Go(func() error {
			for i := worker; i < count; i += workers {
				made, err := item(i)
				if err != nil {
					return err
				}
				c[i%len(c)].Store(made)
			}
			return nil
		})
	}
	return group.Wait()
}

func crawl() error {
	page := "<!doctype html><title>Shop</title><table>" +
		strings.Repeat(`<tr class=item><td><a href="/item/1" rel=next>An item</a><td><em>In stock</em><td><img src=a.png alt="A picture">`, 200)
	return make(cache[html.Node], 300).fill(2000, func(int) (*html.Node, error) {
		tree, err := html.Parse(strings.NewReader(page))
		if err != nil {
			return nil, err
		}
		return tree, html.Render(io.Discard, tree)
	})
}

const manifest = `apiVersion: apps/v1
kind: Deployment
metadata: {name: app-%d, namespace: shop, labels: {app: shop, tier: web}}
spec:
  replicas: 3
  template:
    spec:
      containers:
      - name: web
        image: shop/web:1.%[1]d
        args: [--port, "8080", --verbose]
        env: [{name: REGION, value: north}, {name: MODE, value: live}, {name: SHARD, value: "%[1]d"}]
        resources: {limits: {memory: 256Mi, cpu: "1"}, requests: {memory: 128Mi}}
`

func decodeManifest(i int) (object *map[string]any, err error) {
	err = yaml.NewDecoder(bytes.NewReader(fmt.Appendf(nil, manifest, i))).Decode(&object)
	return object, err
}

func watchManifests() error { return make(cache[map[string]any], 16_000).fill(32_000, decodeManifest) }

// messages returns a function that decodes one from the wire.
func messages() (func(int) (*structpb.Struct, error), error) {
	object, err := decodeManifest(0)
	if err != nil {
		return nil, err
	}
	message, err := structpb.NewStruct(*object)
	if err != nil {
		return nil, err
	}
	wire, err := proto.Marshal(message)
	return func(int) (*structpb.Struct, error) {
		var decoded structpb.Struct
		return &decoded, proto.Unmarshal(wire, &decoded)
	}, err
}

func relay() error {
	decode, err := messages()
	if err != nil {
		return err
	}
	return make(cache[structpb.Struct], 12_000).fill(80_000, decode)
}

// serve replaces some of its messages with each request, and answers with them as JSON.
func serve() error {
	decode, err := messages()
	if err != nil {
		return err
	}
	store := make(cache[structpb.Struct], 12_000)
	if err := store.fill(len(store), decode); err != nil {
		return err
	}
	var next atomic.Int64
	return http.ListenAndServe(os.Args[len(os.Args)-1], http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for range 20 {
			message, err := decode(0)
			if err != nil {
				panic(err)
			}
			store[next.Add(1)%int64(len(store))].Store(message)
			fmt.Fprintln(w, protojson.Format(message))
		}
	}))
}
