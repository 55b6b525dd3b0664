// Package environ reads and changes a child's environment, which is a list of NAME=value entries.
// It never changes the list that it is given.
package environ

import (
	"runtime"
	"slices"
	"strings"
)

// Get returns a variable's value, or "". It takes the first of duplicates, as the Go runtime does.
func Get(env []string, name string) string {
	for _, entry := range env {
		if value, ok := valueOf(entry, name); ok {
			return value
		}
	}
	return ""
}

// Getter returns what stands for [os.Getenv] in a process with that environment.
func Getter(env []string) func(name string) string {
	return func(name string) string { return Get(env, name) }
}

// With returns env with the variable set, once, at its end.
func With(env []string, name, value string) []string {
	return append(Without(env, name), name+"="+value)
}

// Without returns env without the variables. The result is never nil, which to a child would mean all of ours.
func Without(env []string, names ...string) []string {
	return slices.DeleteFunc(append([]string{}, env...), func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, ok := valueOf(entry, name)
			return ok
		})
	})
}

// Names returns the names of env's variables that begin with prefix.
func Names(env []string, prefix string) (names []string) {
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); len(name) >= len(prefix) && same(name[:len(prefix)], prefix) {
			names = append(names, name)
		}
	}
	return names
}

func valueOf(entry, name string) (value string, ok bool) {
	key, value, ok := strings.Cut(entry, "=")
	return value, ok && same(key, name)
}

func same(a, b string) bool { return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b) }
