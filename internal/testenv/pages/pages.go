// Package pages gives test programs memory outside the Go heap, and makes memory resident.
package pages

// MustMap is [Map] for memory that is never unmapped. It panics if there is none.
func MustMap(size int) []byte {
	memory, _, err := Map(size)
	if err != nil {
		panic(err)
	}
	return memory
}

// Touch writes to each page of memory, and returns it.
func Touch(memory []byte) []byte {
	for i := 0; i < len(memory); i += 4096 {
		memory[i] = 1
	}
	return memory
}
