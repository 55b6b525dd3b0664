package gobuild

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/run/environ"
)

// isGo reports whether a program is the go command, or one of golang.org/dl's.
func isGo(program string) bool { return goName.MatchString(filepath.Base(program)) }

var goName = regexp.MustCompile(`^go(tip|1\.[0-9a-z.]+)?(\.exe)?$`)

// verbOf returns the go command's verb if it is one that builds, and where its flags may begin.
func verbOf(args []string) (verb string, flagsAt int) {
	// -C must come first, before the verb or after it.
	skipDirectory := func(i int) int {
		switch {
		case i >= len(args):
		case args[i] == "-C" || args[i] == "--C":
			return min(i+2, len(args))
		case strings.HasPrefix(args[i], "-C=") || strings.HasPrefix(args[i], "--C="):
			return i + 1
		}
		return i
	}
	at := skipDirectory(1)
	if at >= len(args) || !slices.Contains([]string{"build", "install", "run", "test", "vet"}, args[at]) {
		return "", 0
	}
	return args[at], skipDirectory(at + 1)
}

// flagValue returns the last value that args give a flag.
func flagValue(args []string, name string) (value string, found bool) {
	for i, arg := range args {
		if arg == "--" || arg == "-args" || arg == "--args" {
			break
		}
		flag, text, joined := strings.Cut(arg, "=")
		if flag != "-"+name && flag != "--"+name {
			continue
		}
		if value, found = text, true; !joined && i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value, found
}

// flagsBeforePackage returns how many of go run's arguments are its own, and not the program's.
func flagsBeforePackage(args []string) int {
	takeValues := strings.Fields("asmflags buildmode compiler covermode coverpkg exec gccgoflags gcflags installsuffix " +
		"ldflags mod modfile overlay p pgo pkgdir tags toolexec")
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			return i
		}
		if slices.Contains(takeValues, strings.TrimLeft(args[i], "-")) {
			i++
		}
	}
	return len(args)
}

// goFlags returns the words of GOFLAGS: from the environment, or else as go env -w has stored it.
func goFlags(env []string) []string {
	text, file := environ.Get(env, "GOFLAGS"), environ.Get(env, "GOENV")
	if dir, err := os.UserConfigDir(); file == "" && err == nil {
		file = filepath.Join(dir, "go", "env")
	}
	if text == "" && file != "off" {
		for line := range strings.Lines(string(readPrefix(file))) {
			if value, ok := strings.CutPrefix(line, "GOFLAGS="); ok {
				text = value
			}
		}
	}
	words := strings.Fields(text)
	for i := range words {
		words[i] = strings.Trim(words[i], `'"`)
	}
	return words
}

// readPrefix returns the first 64 KiB of a regular file, or nil.
func readPrefix(name string) []byte {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	return text
}

var (
	drivers   = []string{"make", "gmake", "just", "task", "mage", "gotestsum", "goreleaser", "ginkgo"}
	launchers = []string{"sh", "bash", "dash", "ash", "zsh", "ksh", "env", "time", "nice", "timeout", "xargs"}
	buildCall = regexp.MustCompile(`(^|[\s;&|("'` + "`" + `])(go\s+(-C\s+\S+\s+)?(build|install|run|test|vet)|make|gotestsum)($|[\s;&|)"'])`)
)

// Likely reports whether a command is the go command at a build, or seems to start one.
func Likely(args []string) bool {
	name := filepath.Base(args[0])
	switch {
	case isGo(name):
		verb, _ := verbOf(args)
		return verb != ""
	case slices.Contains(drivers, name):
		return true
	case slices.Contains(launchers, name):
		script := slices.IndexFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }) + 1
		return buildCall.MatchString(strings.Join(args[1:], " ")) ||
			script > 0 && strings.HasSuffix(name, "sh") && buildCall.Match(withoutComments(readPrefix(args[script])))
	}
	path, _ := exec.LookPath(args[0])
	text := readPrefix(path)
	return bytes.HasPrefix(text, []byte("#!")) && buildCall.Match(withoutComments(text))
}

var comment = regexp.MustCompile(`(?m)^\s*#.*`)

func withoutComments(script []byte) []byte { return comment.ReplaceAll(script, nil) }
