package gobuild

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/internal/config"
)

// toolexecArg is this program's first argument when it stands in front of a tool.
const toolexecArg = "__toolexec"

// Intercept does not return if a [Build] has had this program started in place of a tool or of go: it becomes that program.
func Intercept() {
	var cmd supervise.Command
	switch {
	case len(os.Args) > 2 && os.Args[1] == toolexecArg:
		cmd = admitTool(os.Args[2:], os.Environ())
	case len(os.Args) > 0 && filepath.Base(os.Args[0]) == "go":
		cmd = fitGo(os.Args, os.Environ())
	default:
		return
	}
	if len(cmd.Args) == 0 {
		fmt.Fprintln(os.Stderr, "headroom: go: command not found")
		os.Exit(127)
	}
	fmt.Fprintln(os.Stderr, "headroom:", supervise.Exec(cmd))
	os.Exit(126)
}

// admitTool waits until there is room for a tool. Without a queue, it runs as it would have.
func admitTool(args, env []string) supervise.Command {
	getenv := environ.Getter(env)
	need := needOf(args)
	if need == 0 || getenv(queueVariable) == "" {
		return supervise.Command{Args: args, Env: env}
	}
	if grant := ask(getenv(queueVariable), need); grant > 0 {
		args = withConcurrency(args, grant, need)
		if config.UsersMemoryLimit(getenv) == "" {
			env = withGrant(env, grant)
		}
	}
	return supervise.Command{Args: args, Env: env}
}

// withGrant has a tool spend its grant on collecting less. GOMEMLIMIT alone would slow the compiler, which then gives up its
// large starting heap. Nobody minds its pauses, and they take less CPU.
func withGrant(env []string, grant int64) []string {
	if env = withMemoryLimit(env, grant); environ.Get(env, "GOGC") == "" {
		env = environ.With(env, "GOGC", "400")
	}
	// Of two values in GODEBUG the later wins, which is the user's.
	return environ.With(env, "GODEBUG", strings.TrimSuffix("gcstoptheworld=1,"+environ.Get(env, "GODEBUG"), ","))
}

// fitGo takes our folder out of PATH again: go test caches a result under the PATH that the test read.
func fitGo(args, env []string) supervise.Command {
	getenv := environ.Getter(env)
	dirs := slices.DeleteFunc(filepath.SplitList(getenv("PATH")), func(dir string) bool { return dir != "" && dir == getenv(shimDirVariable) })
	search := strings.Join(dirs, string(filepath.ListSeparator))
	program := findGo(search)
	if program == "" {
		return supervise.Command{}
	}
	cmd := supervise.Command{Args: append([]string{program}, args[1:]...), Env: environ.With(env, "PATH", search)}
	if budget, _ := strconv.ParseInt(getenv(budgetVariable), 10, 64); budget > 0 {
		f := newCall(cmd.Args, cmd.Env, budget, getenv(queueVariable) != "").fit()
		cmd.Args, cmd.Env = f.args, f.env
	}
	return cmd
}

// findGo returns the first go in a PATH that is not a shim of ours, or "".
func findGo(search string) string {
	for _, dir := range filepath.SplitList(search) {
		program := filepath.Join(dir, "go")
		info, err := os.Stat(program)
		if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 || isSelf(info) {
			continue
		}
		if program, err = filepath.Abs(program); err == nil {
			return program
		}
	}
	return ""
}

func isSelf(info os.FileInfo) bool {
	path, _ := os.Executable()
	self, err := os.Stat(path)
	return err == nil && os.SameFile(info, self)
}
