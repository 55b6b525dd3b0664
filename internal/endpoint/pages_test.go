package endpoint

import (
	"context"
	"fmt"
)

func ExampleLayout() {
	for _, path := range []string{"", "/app/debug/pprof/heap", "/admin/pprof", "/app/metrics"} {
		root, profiles, other := Layout(path)
		fmt.Printf("%q %q %q\n", root, profiles, other)
	}
	// Output:
	// "" "/debug/pprof" ""
	// "/app" "/app/debug/pprof" ""
	// "/admin" "/admin/pprof" ""
	// "/app" "/app/debug/pprof" "/app/metrics"
}

func ExamplePageRequest() {
	base, _ := Parse("localhost:6060/debug/pprof/profile?seconds=30&token=abc")
	fmt.Println(PageRequest(context.Background(), *base, "/debug/pprof/heap", "gc=1").URL)
	// Output: http://localhost:6060/debug/pprof/heap?gc=1&token=abc
}
