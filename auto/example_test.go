package auto_test

import (
	"fmt"

	"github.com/headroom/headroom"
	_ "github.com/headroom/headroom/auto"
)

func Example() {
	fmt.Println(headroom.Current().Running)
	// Output: true
}
