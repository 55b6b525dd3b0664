//go:build sqlite

package main

// Behind a tag, since it takes a C compiler and a minute to build.
import _ "github.com/mattn/go-sqlite3"
