//go:build !unix

package hostlog

import "os"

type rawStderr struct{}

func (rawStderr) Write(line []byte) (int, error) { return os.Stderr.Write(line) }

func catchSIGPIPE() (release func()) { return func() {} }
