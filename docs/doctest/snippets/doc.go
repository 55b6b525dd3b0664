// Package snippets runs the manual's Go. Its examples hold each snippet line for line, and package doctest compares them.
package snippets
