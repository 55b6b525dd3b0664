module github.com/headroom/headroom/share

go 1.26.0

require github.com/headroom/headroom v0.0.0

replace github.com/headroom/headroom => ../
