package flagapi_test

import (
	"fmt"

	"github.com/headroom/headroom/bench/internal/flagapi"
)

func ExampleQuery_Evaluate() {
	answer := flagapi.NewQuery(2).Evaluate()
	fmt.Println(answer.Flag, answer.Variant)
	// Output: checkout-redesign-2 control
}
