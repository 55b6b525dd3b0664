//go:build auto

package main

import _ "github.com/headroom/headroom/auto"
