//go:build !linux

package record

import (
	"errors"
	"io"
	"os"
)

// Only Linux has pipes that keep writes apart.
type tracePipe struct{ childEnd *os.File }

func newTracePipe() (*tracePipe, error) { return nil, errors.ErrUnsupported }

func (*tracePipe) relay(io.Writer, bool, func(string), <-chan struct{}) {}
func (*tracePipe) wait()                                                {}
