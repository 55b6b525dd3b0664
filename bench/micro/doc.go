// Package micro holds Go benchmarks of headroom's packages beside their peers.
// It has no code of its own: run it with go test -bench . ./bench/micro.
// The last part of a name is the peer, which is how bench/calls pairs them.
package micro
