package hostlog

import (
	"bytes"
	"context"
	"log"
	"log/slog"
	"os"
	"reflect"
)

// Go ends a program whose write to os.Stdout or os.Stderr meets a broken pipe (see "SIGPIPE" in package os/signal).
// A program that would have written nothing must not die of a line of ours.

// plainHandler is slog's default. One that is derived from it by With has the same type, and attributes that only it can write.
var plainHandler = slog.Default().Handler()

// handle gives a record to a handler, and survives a broken pipe.
func handle(ctx context.Context, handler slog.Handler, record slog.Record) {
	if reflect.TypeOf(handler).String() == "*slog.defaultHandler" && handler == plainHandler && log.Writer() == os.Stderr {
		log.New(rawStderr{}, log.Prefix(), log.Flags()&^(log.Lshortfile|log.Llongfile)).Print(plainText(ctx, record))
		return
	}
	defer catchSIGPIPE()()
	_ = handler.Handle(ctx, record) // there is nowhere to report a failure to log
}

// plainText formats a record as the default handler of package slog does.
func plainText(ctx context.Context, record slog.Record) string {
	var attrs bytes.Buffer
	_ = slog.NewTextHandler(&attrs, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey || a.Key == slog.LevelKey || a.Key == slog.MessageKey {
			return slog.Attr{}
		}
		return a
	}}).Handle(ctx, record)
	if attrs.Len() <= len("\n") {
		return record.Level.String() + " " + record.Message
	}
	return record.Level.String() + " " + record.Message + " " + attrs.String()
}
