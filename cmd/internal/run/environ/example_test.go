package environ_test

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/run/environ"
)

func Example() {
	env := []string{"GOGC=50", "GOGC_NOTE=a=b", "GOGC=200"}
	fmt.Println(environ.With(env, "GOGC", "off"))
	fmt.Println(environ.Get(env, "GOGC"), environ.Get(env, "GOGC_NOTE"))
	fmt.Println(environ.Names(env, "GOGC_"))
	fmt.Printf("%#v\n", environ.Without(nil, "GOGC"))
	// Output:
	// [GOGC_NOTE=a=b GOGC=off]
	// 50 a=b
	// [GOGC_NOTE]
	// []string{}
}
