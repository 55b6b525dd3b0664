package headroom

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/headroom/headroom/internal/config"
)

// A logger writes through a mailbox, so that a full pipe or a slow handler cannot hold up a tick.
type logger struct {
	mailbox[slog.Record]
	level config.LogLevel
}

func newLogger(to *slog.Logger, level config.LogLevel) *logger {
	l := &logger{level: level}
	l.mailbox = mailbox[slog.Record]{capacity: 64, deliver: func(record slog.Record) {
		handler := slog.Default().Handler()
		if to != nil {
			handler = to.Handler()
		}
		// Whoever sets HEADROOM_LOG=debug wants the lines, and often cannot change the program's own level.
		if ctx := context.Background(); level == config.LogDebug || handler.Enabled(ctx, record.Level) {
			_ = handler.Handle(ctx, record) // there is nowhere to report a failure to log
		}
	}}
	return l
}

// defaultLogger serves while no governor has ever run.
func defaultLogger() *logger {
	c, _ := config.FromEnv(os.Getenv) // Start is what reports bad values
	return newLogger(nil, c.Log)
}

func (l *logger) warn(message string, attrs ...slog.Attr) {
	l.write(config.LogWarn, slog.LevelWarn, message, attrs)
}

func (l *logger) info(message string, attrs ...slog.Attr) {
	l.write(config.LogInfo, slog.LevelInfo, message, attrs)
}

func (l *logger) debug(message string, attrs ...slog.Attr) {
	l.write(config.LogDebug, slog.LevelDebug, message, attrs)
}

func (l *logger) write(needs config.LogLevel, level slog.Level, message string, attrs []slog.Attr) {
	if l.level >= needs {
		record := slog.NewRecord(time.Now(), level, "headroom: "+message, 0)
		record.AddAttrs(attrs...)
		l.post(record)
	}
}
