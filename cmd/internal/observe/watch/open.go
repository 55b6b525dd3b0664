package watch

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
)

// An Address names a target: a folder of recordings, or a process, a server or both.
type Address struct {
	PID    int // or 0
	dir    string
	server *probe.Server
}

var (
	looksLikeURL = regexp.MustCompile(`(?i)^\s*(?:\w+://|(?:\S*@)?(?:[\w.-]*|\[[\w:.%]+\]):\d+(?:[/?]|\s*$))`)
	mayBeSecret  = regexp.MustCompile(`[@?]`)
)

// Parse reads a command's arguments. Its errors are those of a wrong call.
func Parse(args []string, config *tls.Config) (a Address, err error) {
	for _, arg := range args {
		pid, isPID, err := probe.ParsePID(arg)
		_, statErr := os.Stat(arg)
		switch {
		case isPID:
			a.PID = pid
		case statErr != nil && (looksLikeURL.MatchString(arg) || mayBeSecret.MatchString(arg)):
			a.server, err = probe.OpenServer(arg, config)
		default:
			a.dir = arg
		}
		if err != nil {
			return a, err
		}
	}
	if one := len(args) == 1 && a != (Address{}); !one && (len(args) != 2 || a.PID == 0 || a.server == nil) {
		return a, errors.New("give one PID, URL or folder of recordings, or a PID with its URL")
	}
	return a, nil
}

// Open starts to watch. A limit that is not 0 stands in for one that the target lacks, or that is looser.
func (a Address) Open(limit int64) (Target, error) {
	if a.dir != "" {
		if _, err := os.Stat(a.dir); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no folder %q; give HEADROOM_DIR, a PID, or a URL such as localhost:6060", a.dir)
		}
		return &folder{dir: a.dir, limit: limit}, nil
	}
	target := &program{server: a.server, limit: limit}
	if a.PID != 0 {
		var err error
		if target.process, err = probe.OpenProcess(a.PID); err != nil {
			return nil, err
		}
		target.process.Limit = limit
	}
	return target, nil
}
