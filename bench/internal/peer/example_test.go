package peer_test

import (
	"fmt"
	"io"

	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/peer"
)

func ExamplePeer_Start() {
	m := meter.Start(io.Discard)
	defer m.Finish(nil)
	fmt.Println(peer.Default.Start(m, false))
	fmt.Println(peer.Peer("ballast").Start(m, false))
	// Output:
	// <nil>
	// no peer is called "ballast"
}
