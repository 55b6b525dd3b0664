package httpmem

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

// safeUploadName reduces a client's file name to one path element. The rules are the same on every system, since
// the name may end up on another: in an archive, or as a download.
func safeUploadName(name string) string {
	const longest, longestExtension = 255, 32

	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = trimUploadName(strings.Map(safeUploadRune, name))
	if len(name) > longest {
		extension := path.Ext(name)
		if len(extension) > longestExtension {
			extension = ""
		}
		// The cut may fall inside a character.
		name = trimUploadName(strings.ToValidUTF8(name[:longest-len(extension)], "") + extension)
	}
	if name == "" {
		return "unnamed"
	}
	if isWindowsDevice(name) {
		return safeUploadName("_" + name)
	}
	return name
}

// trimUploadName drops what Windows would drop in silence, which also disposes of "." and "..".
func trimUploadName(name string) string { return strings.TrimLeft(strings.TrimRight(name, ". "), " ") }

func safeUploadRune(r rune) rune {
	// A change of writing direction can make "gpj.exe" look like "exe.jpg".
	if r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) ||
		strings.ContainsRune(`<>:"|?*`, r) {
		return '_'
	}
	return r
}

// isWindowsDevice reports whether Windows takes name for a device, in whatever directory and with whatever extension.
func isWindowsDevice(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	stem = strings.ToUpper(strings.TrimRight(stem, " "))
	switch stem {
	case "CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$":
		return true
	}
	port, size := utf8.DecodeLastRuneInString(stem)
	stem = stem[:len(stem)-size]
	return (stem == "COM" || stem == "LPT") && strings.ContainsRune("0123456789¹²³", port)
}
