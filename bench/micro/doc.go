// Package micro holds Go benchmarks of headroom's packages beside their peers.
// It has no code of its own: run it with go test -bench . ./bench/micro.
package micro
