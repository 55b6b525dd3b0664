package main

// #include <stdlib.h>
import "C"

import "unsafe"

func init() {
	malloc = func(size int) []byte { return unsafe.Slice((*byte)(C.malloc(C.size_t(size))), size) }
}
