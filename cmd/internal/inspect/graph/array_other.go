//go:build !linux

package graph

func mapZeros(int) []byte { return nil }

func unmap([]byte) {}
