//go:build !linux

package gobuild

import "errors"

// Only Linux tells what running tools hold, so elsewhere none waits.
type usher struct{ address string }

func newUsher(int64, standing) (*usher, error) { return nil, errors.ErrUnsupported }

func (*usher) serve(int) {}
func (*usher) close()    {}

func ask(string, int64) int64 { return 0 }
