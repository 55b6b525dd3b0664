package bytesize_test

import (
	"fmt"

	"github.com/headroom/headroom/internal/bytesize"
)

func ExampleParse() {
	for _, text := range []string{"512m", "512M", "1,5GiB", "1,024MiB"} {
		if size, err := bytesize.Parse(text); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(bytesize.Format(size))
		}
	}
	// Output:
	// 512 MiB
	// 488 MiB
	// 1.5 GiB
	// "1,024MiB" is not a size: the comma is ambiguous; write 1024 or 1.024
}
