package workload

import "github.com/headroom/headroom/bench/internal/documents"

var unenforced = Workload{
	Name:  "unenforced",
	About: "96 MiB of small linked objects, with a limit of 64 MiB that is only a setting",
	Kind:  Unenforced,
	Limit: 64 * mib,
	Runs:  3,
	run: func(p *process) error {
		return documents.New(p.scaled(96 * mib)).Serve(p.scaled(150_000))
	},
}
