package mailbox_test

import (
	"fmt"

	"github.com/headroom/headroom/internal/host/mailbox"
)

func Example() {
	got := make(chan string)
	box := mailbox.Mailbox[string]{Capacity: 4, Deliver: func(s string) { got <- s }}
	box.Post("nobody is listening yet")
	fmt.Println(<-got)
	// Output: nobody is listening yet
}
