//go:build !linux

package gobuild

import "errors"

// Only Linux tells what running tools hold, so elsewhere none waits.
type toolQueue struct{ address string }

func newToolQueue(int64, memoryState) (*toolQueue, error) { return nil, errors.ErrUnsupported }

func (*toolQueue) serve(int) {}
func (*toolQueue) close()    {}

func ask(string, int64) int64 { return 0 }
