package doctest

import (
	"go/token"
	"maps"
	"slices"
	"strings"
	"testing"
)

// The flags of other programs, which the prose names without their program.
var othersFlags = []string{"--stop-timeout", "--timestamps", "--memory", "--memory-swap", "--target", "--local"}

func TestTheFlagsInProseExist(t *testing.T) {
	flags := commandFlags(t)
	anyCommand := slices.Concat(append(slices.Collect(maps.Values(flags)), othersFlags)...)
	for _, p := range manual(t) {
		p.find(codeSpan, func(place string, groups []string) {
			span, _, _ := strings.Cut(squeeze(groups[1]), " -- ")
			words := append(strings.Fields(span), "", "")
			var known []string
			switch {
			case strings.HasPrefix(span, "--"):
				known = anyCommand
			case words[0] == "headroom-share":
				known = slices.Concat(flags[words[0]], flags["headroom"])
			case words[0] == "headroom" && matches(`^[a-z]+$`, words[1]):
				if known = flags["headroom "+words[1]]; known == nil {
					t.Errorf("%s: there is no command %q", place, words[1])
				}
			case words[0] == "headroom":
				known = flags["headroom"]
			default:
				if known = flags["headroom "+words[0]]; known == nil {
					return
				}
			}
			for _, flag := range all(`(?:^| )(--[\w-]+)`, span) {
				if !slices.Contains(known, flag) {
					t.Errorf("%s: %q names a flag that does not exist: %s", place, span, flag)
				}
			}
		})
	}
}

// missingPath returns the first path of the repository that text names in vain. A module's page may name its own.
func missingPath(text string) string {
	for _, path := range all(`(?:^| )(?:\./)?((?:\.ci|bench|cmd|deploy|docs|internal|share)/[\w./-]*\w)`, text) {
		if !exists(path) && !exists("bench/"+path) && !exists("share/"+path) {
			return path
		}
	}
	return ""
}

func TestTheGoCommandsInProseNameRealPackagesAndFlags(t *testing.T) {
	for _, p := range manual(t) {
		p.find(codeSpan, func(place string, groups []string) {
			span := squeeze(groups[1])
			if path := missingPath(span); path != "" {
				t.Errorf("%s: there is no %s", place, path)
			}
			for _, dir := range all(`^go run \./((?:share/internal/)?bench\S*)`, span) {
				for _, flag := range all(` -([\w-]+)`, span) {
					if flag != "help" && exists(dir) && !strings.Contains(source(t, dir, "internal/testenv/harness"), `"`+flag+`"`) {
						t.Errorf("%s: %s has no flag -%s", place, dir, flag)
					}
				}
			}
		})
	}
}

func TestTheVariablesInTheManualExist(t *testing.T) {
	var code strings.Builder
	for _, file := range files(t, ".", ".go") {
		if !strings.HasPrefix(file, "docs/doctest/") {
			code.WriteString(read(t, file))
		}
	}
	known := append(all(`"(HEADROOM_[A-Z_]+)"`, code.String()), shareVariables(t)...)
	for _, p := range manual(t) {
		for _, name := range all(`\b(HEADROOM_[A-Z_]+)`, read(t, p.path)) {
			if !slices.Contains(known, name) {
				t.Errorf("%s: no code reads %s", p.path, name)
			}
		}
	}
}

func shareVariables(t *testing.T) []string {
	code := source(t, "share/cmd/headroom-share")
	names := all(`Getenv\("(\w+)"`, code)
	for _, name := range all(`secretFrom\("(\w+)"`, code) {
		names = append(names, name, name+"_FILE")
	}
	return names
}

func TestTheGoNamesInProseExist(t *testing.T) {
	names, packages := publicNames(t), publicPackages(t)
	maps.DeleteFunc(names, func(owner string, _ []string) bool { return !token.IsExported(owner) && packages[owner] == "" })
	for _, p := range manual(t) {
		p.find(codeSpan, func(place string, groups []string) {
			for _, name := range all(`(?:^|[^\w./])(\w+\.[A-Z]\w*)`, groups[1]) {
				owner, member, _ := strings.Cut(name, ".")
				if owner == "pool" {
					owner = "Pool"
				}
				if members, ours := names[owner]; ours && !slices.Contains(members, member) {
					t.Errorf("%s: there is no %s", place, name)
				}
			}
		})
	}
}
