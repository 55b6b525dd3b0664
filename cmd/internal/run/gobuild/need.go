package gobuild

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/internal/bytesize"
)

// minGrant is what the smallest run of a tool needs.
const minGrant = 24 * bytesize.MiB

// needOf guesses the memory in which a tool runs well, from the size of its input, or returns 0 for one that needs too
// little to wait. The factors follow the standard library's largest packages at GOGC=50. A guess that is too low makes the
// tool collect more, and then counts at what the tool really holds.
func needOf(args []string) int64 {
	if len(args) < 2 || strings.HasPrefix(args[1], "-V") || args[1] == "-flags" {
		return 0
	}
	switch last := args[len(args)-1]; {
	case filepath.Base(last) == "vet.cfg": // for vet, or any -vettool
		var unit struct{ GoFiles []string }
		text, _ := os.ReadFile(last)
		_ = json.Unmarshal(text, &unit) // the tool will say what is wrong with it
		return minGrant + 50*sizeOf(unit.GoFiles)
	case filepath.Base(args[0]) == "compile":
		sources := sizeOf(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !strings.HasSuffix(arg, ".go") }))
		return minGrant + 100*sources + 120*min(sources, bytesize.MiB) // most of what is very large is tables
	case filepath.Base(args[0]) == "link":
		config, _ := flagValue(args, "importcfg")
		text, _ := os.ReadFile(config)
		var archives []string
		for line := range strings.Lines(string(text)) {
			if _, file, _ := strings.Cut(line, "="); strings.HasPrefix(line, "packagefile ") {
				archives = append(archives, strings.TrimSuffix(file, "\n"))
			}
		}
		return minGrant + sizeOf(archives)
	case filepath.Base(args[0]) == "cgo":
		return 4 * minGrant // it runs the C compiler
	}
	return 0
}

func sizeOf(files []string) (total int64) {
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			total += info.Size()
		}
	}
	return total
}

// withConcurrency lowers the -c that go gives the compiler, since each function in hand takes memory. The output is the
// same for any -c. One from the user's -gcflags comes later, and wins.
func withConcurrency(args []string, grant, need int64) []string {
	const perFunction = 32 * bytesize.MiB
	i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-c=") })
	if i < 0 || filepath.Base(args[0]) != "compile" {
		return args
	}
	affordable := 2 + max(grant-need, 0)/perFunction
	if grant < need {
		affordable = 1
	}
	if theirs, err := strconv.ParseInt(args[i][len("-c="):], 10, 64); err == nil && theirs > affordable {
		args = slices.Clone(args)
		args[i] = "-c=" + strconv.FormatInt(affordable, 10)
	}
	return args
}
