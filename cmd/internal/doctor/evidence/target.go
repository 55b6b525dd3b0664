package evidence

import (
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

var (
	// targetBlank matches what a command has for an address, with any page after it, or for a process.
	targetBlank = lazyregexp.New(`'?(?:http://)?(?:localhost:6060|HOST:PORT)(?:/debug/pprof([^' ]*))?'?|\bPID\b`)
	shellPlain  = lazyregexp.New(`^[\w./:-]+$`)
)

// Fill puts the target's address, certificates and PID into a shell command. withheld is whether the address lacks its secrets there.
func (t Target) Fill(command string) (filled string, withheld bool) {
	filled = targetBlank().ReplaceAllStringFunc(command, func(blank string) string {
		switch {
		case blank == "PID" && t.PID != 0:
			return strconv.Itoa(t.PID)
		case blank == "PID" || t.Profiles == "":
			return blank
		}
		withheld = t.Withheld
		return t.tlsFlags(strings.HasPrefix(command, "curl ")) + shellWord(t.Profiles+targetBlank().FindStringSubmatch(blank)[1])
	})
	return filled, withheld
}

// tlsFlags gives the target's files to curl, or else to headroom.
func (t Target) tlsFlags(curl bool) (flags string) {
	names := []string{"--ca-file", "--cert-file", "--key-file"}
	if curl {
		names = []string{"--cacert", "--cert", "--key"}
	}
	for i, file := range []string{t.CAFile, t.CertFile, t.KeyFile} {
		if file != "" {
			flags += names[i] + " " + shellWord(file) + " "
		}
	}
	return flags
}

func shellWord(word string) string {
	if shellPlain().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
