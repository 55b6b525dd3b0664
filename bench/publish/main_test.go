package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestOnlyTheSectionThatWasMeasuredChanges(t *testing.T) {
	const before = "<!-- a: ./x; ./y -n 2 -->\nold a\n<!-- end -->\nprose\n<!-- b: ./z -->\nold b\n<!-- end -->\n"
	file := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(file, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	errA := update(file, "a", func(args string) ([]byte, error) { return []byte("new " + args + "\n"), nil })
	errB := update(file, "b", func(string) ([]byte, error) { return []byte("half"), errors.New("it failed") })
	after, _ := os.ReadFile(file)
	want := regexp.MustCompile(`^<!-- a: ./x; ./y -n 2 -->\n\n.*: new ./x\n\n.*: new ./y -n 2\n\n<!-- end -->\nprose\n<!-- b: ./z -->\nold b\n<!-- end -->\n$`)
	if errA != nil || errB == nil || !want.Match(after) {
		t.Errorf("%v, %v:\n%s", errA, errB, after)
	}
}
