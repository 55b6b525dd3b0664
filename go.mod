module github.com/headroom/headroom

go 1.26.0

require pgregory.net/rapid v1.1.0
