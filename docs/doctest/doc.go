// Package doctest holds the tests of the manual: README.md, CONTRIBUTING.md, SECURITY.md, and the pages in docs, share
// and bench.
//
// A fenced block is checked by its language, or by a comment on the line before it. One that fits no row fails.
//
//	sh                       bash runs each command in a scratch folder, by its rule in commands_test.go
//	console                  the same for each line after "$ "; the other lines must have the shape of its output
//	go                       an excerpt of an example that runs, such as those in snippets
//	yaml, ini, dockerfile    an excerpt of a file in deploy, which has tests of its own
//	caddyfile                in share/docs/proxy.md, which share's browser tests read and run
//	none, with ── in it      a diagram, which nothing checks
//	<!-- output of: CMD -->  has the shape of what CMD prints
//	<!-- input of: CMD -->   is given to CMD
//	<!-- file: NAME -->      is saved for the commands of its page that name it
//
// In prose, every link, flag, HEADROOM variable, Go name and path of a command must exist. docs/reference.md must also
// leave none out.
package doctest
