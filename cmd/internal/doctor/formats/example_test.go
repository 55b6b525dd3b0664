package formats_test

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

func ExampleReadText() {
	facts := formats.ReadText("issue.md", `It dies after this:
> api-1  | gc 7 @12.8s 0%: 0.03+24+0.02 ms clock, 0.06+0.07/3.2/23+0.04 ms cpu, 149->150->142 MB, 211 MB goal, 2 P
`)
	cycle := facts.Collections[0].Cycles[0]
	fmt.Printf("%d MiB live, at %s:%d\n", cycle.Live>>20, cycle.At.Source, cycle.At.Line)
	// Output: 142 MiB live, at issue.md:2
}
