//go:build linux && !plain

package main

import _ "github.com/headroom/headroom/auto"
