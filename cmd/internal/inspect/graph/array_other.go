//go:build !linux

package graph

import "errors"

func mapFile(string, int) ([]byte, error) { return nil, errors.ErrUnsupported }

func mapZeros(int) []byte { return nil }

func unmap([]byte) {}
