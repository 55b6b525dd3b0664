package peer_test

import (
	"fmt"
	"io"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv/meter"
)

func ExampleStart() {
	m := meter.Start(io.Discard)
	defer m.Finish(nil)
	fmt.Println(peer.Start(peer.Default, m, false))
	fmt.Println(peer.Start("ballast", m, false))
	// Output:
	// <nil>
	// no peer is called "ballast"
}
