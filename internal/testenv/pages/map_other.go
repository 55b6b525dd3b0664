//go:build !unix

package pages

import "errors"

// Map is not supported on this system.
func Map(int) (memory []byte, unmap func() error, err error) {
	return nil, nil, errors.ErrUnsupported
}
