//go:build linux

package main

// #include <stdlib.h>
// #include <string.h>
import "C"

func init() {
	bursts["cgo"] = func(bytes int) error {
		C.memset(C.malloc(C.size_t(bytes)), 1, C.size_t(bytes))
		return nil
	}
}
