module github.com/headroom/headroom/bench

go 1.26.0

require (
	github.com/KimMachineGun/automemlimit v1.0.2
	github.com/mattn/go-sqlite3 v1.14.55
	github.com/headroom/headroom v0.0.0
	go.etcd.io/bbolt v1.4.3
)

require (
	github.com/pbnjay/memory v0.0.0-20210728143218-7b4eea64cf58 // indirect
	golang.org/x/sys v0.29.0 // indirect
)

replace github.com/headroom/headroom => ../
