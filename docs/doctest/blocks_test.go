package doctest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A step is one command of a block.
type step struct {
	command, input string
	shown          string // the output that the page gives for it
}

// steps returns the commands that a block has or is marked with.
func (b block) steps() (steps []step) {
	switch {
	case b.marker == "output of":
		return []step{{command: b.argument, shown: b.text}}
	case b.marker == "input of":
		return []step{{command: b.argument, input: b.text}}
	case b.marker != "" || b.language != "sh" && b.language != "console":
		return nil
	}
	continued := false
	for line := range strings.Lines(b.text) {
		line = strings.TrimRight(line, "\n")
		command, prompted := strings.CutPrefix(line, "$ ")
		switch last := len(steps) - 1; {
		case continued:
			steps[last].command += "\n" + line
		case b.language == "console" && !prompted && last >= 0:
			steps[last].shown += line + "\n"
			continue
		case line != "" && !strings.HasPrefix(line, "#"):
			steps = append(steps, step{command: command})
		}
		continued = strings.HasSuffix(line, `\`) || strings.HasSuffix(line, "|") || strings.HasSuffix(line, "&&")
	}
	return steps
}

// account says how each part of a block is checked, and itself checks those that need no command.
func account(t *testing.T, b block) (ways []string, err error) {
	switch steps := b.steps(); {
	case steps != nil:
		for _, s := range steps {
			r, way := ruleFor(s.command)
			if r == nil {
				return nil, fmt.Errorf("no rule says how to run %q: add one in docs/doctest/commands_test.go", s.command)
			}
			if path := missingPath(s.command); path != "" {
				return nil, fmt.Errorf("there is no %s", path)
			}
			ways = append(ways, way)
		}
		return ways, nil
	case b.marker == "file":
		if !slices.ContainsFunc(b.page.blocks, func(other block) bool { return other.steps() != nil && strings.Contains(other.text, b.argument) }) {
			return nil, fmt.Errorf("no command on the page names %s", b.argument)
		}
		return []string{"files given to commands"}, nil
	case b.language == "" && strings.Contains(b.text, "──"):
		return []string{"diagrams"}, nil
	case b.language == "go":
		if !excerptOfAny(b.text, examples(t)) {
			return nil, errors.New("this code is in no example that runs: put the same lines in one, as in docs/doctest/snippets")
		}
		return []string{"excerpts of Go that runs"}, nil
	case b.language == "caddyfile" && strings.HasPrefix(b.String(), "share/docs/proxy.md:"):
		return []string{"run by share's browser tests"}, nil
	case slices.Contains([]string{"yaml", "ini", "dockerfile"}, b.language):
		if !excerptOfAny(b.text, configuration(t)) {
			return nil, errors.New("these lines are in no file of deploy: copy them from one, with an empty line for each part left out")
		}
		return []string{"excerpts of deploy"}, nil
	}
	return nil, errors.New("no test checks this block: give it one of the languages or comments in docs/doctest/doc.go")
}

func TestEveryBlockIsAccountedFor(t *testing.T) {
	count, used := map[string]int{}, map[*rule]bool{}
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			ways, err := account(t, b)
			if err != nil {
				t.Errorf("%v: %v", b, err)
			}
			for _, way := range ways {
				count[way]++
			}
			for _, s := range b.steps() {
				r, _ := ruleFor(s.command)
				used[r] = true
			}
		}
	}
	for _, rules := range [][]rule{asWritten, shortened, notRun} {
		for i := range rules {
			if !used[&rules[i]] {
				t.Errorf("no command of the manual matches %#q: remove its rule", rules[i].match)
			}
		}
	}
	t.Log(count)
}

func TestAnUncheckedBlockFails(t *testing.T) {
	for text, want := range map[string]string{
		"```\nsome output\n```":                                "no test checks",
		"- a list\n  ~~~python\n  print()\n  ~~~":              "no test checks",
		"```sh\nheadroom doctor --pid 4242\nmake install\n```": `"make install"`,
		"```sh\ndocker build -f deploy/Nothing .\n```":         "no deploy/Nothing",
		"```console\n$ uptime\n```":                            `"uptime"`,
		"```go\nheadroom.Stop()\n```":                          "in no example",
		"```go\ndefer stop()\ndefer release()\n```":            "in no example",
		"```yaml\nkind: Nothing\n```":                          "in no file",
		"<!-- file: unused.txt -->\n```\ntext\n```":            "names unused.txt",
		"```sh\nheadroom doctor app.log":                       "never closed",
	} {
		p, err := parsePage("page.md", text)
		if err == nil {
			_, err = account(t, p.blocks[0])
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}
