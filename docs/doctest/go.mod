module github.com/headroom/headroom/docs/doctest

go 1.26.0

require (
	github.com/creack/pty v1.1.24
	github.com/headroom/headroom v0.0.0-20270104115019-d7d55208cb6f
	github.com/headroom/headroom/httpcompress v0.0.0
)

require github.com/klauspost/compress v1.15.9 // indirect

replace github.com/headroom/headroom => ../..

replace github.com/headroom/headroom/httpcompress => ../../httpcompress
