//go:build !unix

package main

import "os"

func progressStream() *os.File { return os.Stderr }
