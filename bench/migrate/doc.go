// Package migrate holds the test of docs/automemlimit.md: what happens in a program that imports both libraries.
package migrate
