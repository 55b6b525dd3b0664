package hostlog_test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/host/hostlog"
)

func Example() {
	r, w := io.Pipe() // which blocks its writer, as a full one would
	log := hostlog.New(slog.New(slog.NewTextHandler(w, nil)), config.LogWarn)
	log.Info("not wanted")
	log.Warn("wanted")
	line, _ := bufio.NewReader(r).ReadString('\n')
	fmt.Print(line[strings.Index(line, "level"):])
	// Output: level=WARN msg="headroom: wanted"
}
