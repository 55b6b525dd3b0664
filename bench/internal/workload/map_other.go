//go:build !unix

package workload

import "errors"

func mapAnonymous(int) (memory []byte, unmap func() error, err error) {
	return nil, nil, errors.ErrUnsupported
}
