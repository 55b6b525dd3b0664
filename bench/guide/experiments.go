package main

// An experiment is one table of the guide.
type experiment struct {
	title   string
	limit   int64    // of the container, in MiB
	args    string   // the subject's, in every row
	figures []string // by the subject's names for them
	rows    []row
}

type row struct{ name, env, args string }

var experiments = []experiment{{
	title: "The program", limit: 512,
	figures: []string{"Allocated", "Stacks", "Collections"},
	rows: []row{
		{name: "A million calls return 64 bytes by value", args: "-local 1000000"},
		{name: "A million calls return their address", args: "-escaping 1000000"},
		{name: "10,000 goroutines wait", args: "-goroutines 10000"},
		{name: "They wait under 20 calls of 1 KiB", args: "-goroutines 10000 -depth 20"},
	},
}, {
	title: "64 MiB live, 1 GiB of garbage", limit: 512, args: "-live 64 -garbage 1024",
	figures: []string{"Peak RSS", "Collections"},
	rows: []row{
		{name: "`GOGC=25`", env: "GOGC=25"},
		{name: "`GOGC=100`"},
		{name: "`GOGC=400`", env: "GOGC=400"},
		{name: "`GOGC=off`", env: "GOGC=off"},
	},
}, {
	title: "150 MiB live, 1 GiB of garbage", limit: 256, args: "-live 150 -garbage 1024",
	figures: []string{"Peak RSS", "Collections"},
	rows: []row{
		{name: "Go's default"},
		{name: "`GOMEMLIMIT=230MiB`", env: "GOMEMLIMIT=230MiB"},
		{name: "`GOMEMLIMIT=140MiB`", env: "GOMEMLIMIT=140MiB"},
		{name: "The governor", args: "-govern"},
		{name: "`GOMEMLIMIT=230MiB`, and 50 MiB of mmap", env: "GOMEMLIMIT=230MiB", args: "-mapped 50"},
		{name: "The governor, and 50 MiB of mmap", args: "-govern -mapped 50"},
	},
}, {
	title: "16 MiB live, and a file of 512 MiB", limit: 128, args: "-live 16",
	figures: []string{"RSS", "Page cache", "In use"},
	rows: []row{
		{name: "Before it is written"},
		{name: "Written to a disk", args: "-file /data/file"},
		{name: "Written to tmpfs", args: "-file /tmp/file"},
	},
}}
