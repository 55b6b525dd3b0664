package recipes

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "copy the tested code into the page")

const pagePath = "../../docs/recipes.md"

// A listing is a link to a file, and then that file from its imports on.
var listing = regexp.MustCompile("(?s)(\\(\\.\\./bench/recipes/([\\w/]+\\.go)\\):\n\n```go\n).*?(```\n)")

func TestThePageShowsTheTestedCode(t *testing.T) {
	page := read(t, pagePath)
	var shown []string
	want := listing.ReplaceAllStringFunc(page, func(block string) string {
		match := listing.FindStringSubmatch(block)
		shown = append(shown, match[2])
		_, code, _ := strings.Cut(read(t, match[2]), "\nimport ")
		return match[1] + "import " + code + match[3]
	})
	if files := []string{"grpcadmit/server.go", "grpcadmit/client.go", "consumer/consumer.go"}; !slices.Equal(shown, files) {
		t.Fatalf("the page shows %q, want %q", shown, files)
	}
	if strings.Count(page, "```go") != len(shown) {
		t.Error("the page has Go code that comes from no tested file")
	}
	if *update {
		if err := os.WriteFile(pagePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if page != want {
		t.Error("docs/recipes.md differs from the tested code: run go test ./bench/recipes -update")
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n") // as Git may check it out on Windows
}
