// Package gobin reads what a Go executable says of itself: its functions and lines, its types and, unless it is
// stripped, its variables. The executable is untrusted input.
package gobin

// A Frame is one call: a line of a function.
type Frame struct {
	Function string `json:"function"` // with its package's full path
	File     string `json:"file"`
	Line     int    `json:"line"`
}

// A Stack has the innermost call first. An inlined call has a frame of its own.
type Stack []Frame
