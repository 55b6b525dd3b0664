// Package hostlog writes the library's few lines to the log of the program that links it.
package hostlog

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/host/mailbox"
)

// Prefix begins every message.
const Prefix = "headroom: "

// A Logger writes through a mailbox, so that a full pipe or a slow handler cannot hold up a tick.
type Logger struct {
	queue mailbox.Mailbox[slog.Record]
	level config.LogLevel
}

// New returns a Logger that writes to to, or if that is nil to whatever slog.Default is at the time of each line.
func New(to *slog.Logger, level config.LogLevel) *Logger {
	l := &Logger{level: level}
	l.queue = mailbox.Mailbox[slog.Record]{Capacity: 64, Deliver: func(record slog.Record) {
		handler := slog.Default().Handler()
		if to != nil {
			handler = to.Handler()
		}
		// Whoever sets HEADROOM_LOG=debug wants the lines, and often cannot change the program's own level.
		if ctx := context.Background(); level == config.LogDebug || handler.Enabled(ctx, record.Level) {
			handle(ctx, handler, record)
		}
	}}
	return l
}

// Default serves while no governor has ever run.
func Default() *Logger {
	c, _ := config.FromEnv(os.Getenv) // Start is what reports bad values
	return New(nil, c.Log)
}

// Flush waits a little for the lines to be written.
func (l *Logger) Flush() { l.queue.Flush() }

// Warn logs what a person should act on.
func (l *Logger) Warn(message string, attrs ...slog.Attr) {
	l.write(config.LogWarn, slog.LevelWarn, message, attrs)
}

// Info logs what a person should know of.
func (l *Logger) Info(message string, attrs ...slog.Attr) {
	l.write(config.LogInfo, slog.LevelInfo, message, attrs)
}

// Debug logs what only HEADROOM_LOG=debug asks for.
func (l *Logger) Debug(message string, attrs ...slog.Attr) {
	l.write(config.LogDebug, slog.LevelDebug, message, attrs)
}

func (l *Logger) write(needs config.LogLevel, level slog.Level, message string, attrs []slog.Attr) {
	if l.level >= needs {
		record := slog.NewRecord(time.Now(), level, Prefix+message, 0)
		record.AddAttrs(attrs...)
		l.queue.Post(record)
	}
}
