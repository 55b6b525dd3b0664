//go:build !linux

package main

func outsideGo(int) []byte { panic("memory outside Go is mapped only on Linux") }
