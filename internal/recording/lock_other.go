//go:build !(linux || darwin || freebsd || netbsd || openbsd || dragonfly)

package recording

import "errors"

func tryLock(string, bool) (unlock func(), err error) { return nil, errors.ErrUnsupported }
