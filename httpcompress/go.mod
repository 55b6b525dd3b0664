module github.com/headroom/headroom/httpcompress

go 1.26.0

require (
	github.com/klauspost/compress v1.15.9
	github.com/headroom/headroom v0.0.0-20270102180333-076dcbf485e9
	pgregory.net/rapid v1.1.0
)
