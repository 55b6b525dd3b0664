package htmlpage

import (
	"bytes"

	"github.com/headroom/headroom/cmd/internal/ui/files"
)

// File is what a Page is saved as.
var File = files.Output{
	Noun: "page", Example: "report.html",
	Opening: "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta http-equiv=\"Content-Security-Policy\"",
}

// Matches reports whether a file that begins with start is a page of this package's.
func Matches(start []byte) bool { return bytes.HasPrefix(start, []byte(File.Opening)) }

// Save writes the page to a file, as [files.Output.Save] does.
func (p Page) Save(path string) error { return File.Save(path, p.Write) }
