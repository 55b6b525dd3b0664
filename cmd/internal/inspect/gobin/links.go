package gobin

import "bytes"

// Links reports whether the executable has a function, such as "Start", of the package at the root of a module.
func (b *Binary) Links(module, function string) bool {
	name := []byte("\x00" + module + "." + function + "\x00")
	chunk := make([]byte, 64<<10)
	// The table of names ends where the next begins.
	for at := b.funcNames; at < b.units; at += uint64(len(chunk) - len(name)) {
		n := b.Constants.Read(at, chunk[:min(uint64(len(chunk)), b.units-at)])
		if n == 0 || bytes.Contains(chunk[:n], name) {
			return n > 0
		}
	}
	return false
}
