package main

import "github.com/headroom/headroom/cmd/internal/run/gobuild"

// Under "headroom run", a build starts this program again in front of go and its tools, whose arguments are not ours.
func init() { gobuild.Intercept() }
