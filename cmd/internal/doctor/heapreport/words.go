package heapreport

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

// longestName bounds a name in bytes: that of a generic type can have thousands.
const longestName = 300

var importFolders = regexp.MustCompile(`(?:[\w.~%@+-]+/)+`)

// short makes a name safe, and drops the folders of each package in it.
func short(name string) string {
	return tty.Shorten(importFolders.ReplaceAllString(tty.Safe(name), ""), longestName)
}

// place gives a line by its file and that file's folder, which is enough to find it beside its function's name.
func place(at inspect.Frame) string {
	if at.File == "" {
		return ""
	}
	folder, file := path.Split(at.File)
	if folder != "" && folder != "/" {
		file = path.Base(folder) + "/" + file
	}
	return fmt.Sprintf("%s:%d", tty.Shorten(tty.Safe(file), longestName), at.Line)
}

// where gives a line and its function.
func where(at inspect.Frame) string {
	if at.File == "" {
		return short(at.Function)
	}
	return place(at) + ", in " + short(at.Function)
}

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

// share never rounds a part to all or nothing.
func share(part, whole int64) string {
	switch p := percent(part, whole); {
	case part > 0 && p < 0.5:
		return "<1%"
	case part < whole:
		return fmt.Sprintf("%.0f%%", min(p, 99))
	}
	return "100%"
}

func signedSize(change int64) string {
	if change > 0 {
		return "+" + bytesize.Format(change)
	}
	return bytesize.Format(change)
}

var english = message.NewPrinter(language.English)

// count gives a number with its noun, which is given in the plural.
func count(n int64, plural string) string {
	if stem, ok := strings.CutSuffix(plural, "tries"); n == 1 && ok {
		return "1 " + stem + "try"
	} else if n == 1 && plural != "series" {
		return "1 " + strings.NewReplacer("children", "child").Replace(strings.TrimSuffix(plural, "s"))
	}
	return english.Sprintf("%d %s", n, tty.Safe(plural))
}
