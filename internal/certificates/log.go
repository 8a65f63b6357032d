package certificates

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// zapLogger puts the lines of certmagic, which knows only zap, in Billet's log.
func zapLogger(log *slog.Logger) *zap.Logger { return zap.New(slogCore{log: log}) }

// slogCore shows certmagic's errors as warnings, and the rest only at the debug
// level. The Manager says in its own words what an operator needs to know.
type slogCore struct {
	log    *slog.Logger
	fields []zapcore.Field
}

func slogLevel(level zapcore.Level) slog.Level {
	if level >= zapcore.ErrorLevel {
		return slog.LevelWarn
	}
	return slog.LevelDebug
}

func (c slogCore) Enabled(level zapcore.Level) bool {
	return c.log.Enabled(context.Background(), slogLevel(level))
}

func (c slogCore) With(fields []zapcore.Field) zapcore.Core {
	return slogCore{c.log, slices.Concat(c.fields, fields)}
}

func (c slogCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(entry.Level) {
		return checked.AddCore(entry, c)
	}
	return checked
}

func (c slogCore) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	values := zapcore.NewMapObjectEncoder()
	for _, field := range slices.Concat(c.fields, fields) {
		// Such a line is about a visitor, who should neither be named nor be able to fill the log.
		if strings.HasPrefix(field.Key, "remote") {
			return nil
		}
		field.AddTo(values)
	}
	var attributes []slog.Attr
	for _, key := range slices.Sorted(maps.Keys(values.Fields)) {
		attributes = append(attributes, slog.Any(key, values.Fields[key]))
	}
	c.log.LogAttrs(context.Background(), slogLevel(entry.Level), "certmagic: "+entry.Message, attributes...)
	return nil
}

func (c slogCore) Sync() error { return nil }
