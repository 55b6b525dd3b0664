package tty

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Column says how a table's cells are set. It is as wide as its widest cell, and at least Width.
type Column struct {
	Width int
	Right bool
}

// A Table lines up rows of cells, two spaces apart. Columns past those that are given are aligned left.
type Table struct {
	Columns []Column
	rows    [][]string
}

// Row adds a row, and makes its cells Safe.
func (t *Table) Row(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if i == len(t.Columns) {
			t.Columns = append(t.Columns, Column{})
		}
		row[i] = Safe(cell)
		t.Columns[i].Width = max(t.Columns[i].Width, utf8.RuneCountInString(row[i]))
	}
	t.rows = append(t.rows, row)
}

// Lines returns a line for each row, with no space at its end.
func (t *Table) Lines() (lines []string) {
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			width := -t.Columns[i].Width
			if t.Columns[i].Right {
				width = -width
			}
			fmt.Fprintf(&line, "%*s  ", width, cell)
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return lines
}

// String returns the lines, each with its line break.
func (t *Table) String() string { return strings.Join(append(t.Lines(), ""), "\n") }
