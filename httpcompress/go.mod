module github.com/headroom/headroom/httpcompress

go 1.26.0

require (
	github.com/klauspost/compress v1.15.9
	github.com/headroom/headroom v0.0.0-20270104115019-d7d55208cb6f
	pgregory.net/rapid v1.1.0
)
