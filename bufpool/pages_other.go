//go:build !linux

package bufpool

import "errors"

// Here the governor measures only Go's own memory, so buffers stay where it can see them.
const canMap = false

func mapPages(int, bool) ([]byte, error) { return nil, errors.ErrUnsupported }
func populatePages([]byte)               {}
func discardPages([]byte)                {}
