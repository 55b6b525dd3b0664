module github.com/headroom/headroom/share

go 1.26.0

require github.com/headroom/headroom v0.0.0

require github.com/tus/tusd/v2 v2.10.1 // indirect

replace github.com/headroom/headroom => ../
