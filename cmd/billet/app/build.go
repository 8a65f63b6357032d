package app

import (
	"runtime"
	"runtime/debug"

	"billet/schema"
)

// BuildInfo says which Billet this is.
type BuildInfo struct {
	Version string                  `json:"version"`
	Commit  string                  `json:"commit"`
	Go      string                  `json:"go"`
	Schemas map[schema.Database]int `json:"schemas"`
}

// Build reads what the Go toolchain recorded in this binary.
func Build() BuildInfo {
	b := BuildInfo{Version: "devel", Commit: "unknown", Go: runtime.Version(), Schemas: map[schema.Database]int{}}
	for _, db := range []schema.Database{schema.Cassandra, schema.MySQL, schema.SQLite} {
		b.Schemas[db] = db.Version()
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		if v := info.Main.Version; v != "" && v != "(devel)" {
			b.Version = v
		}
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.Commit = setting.Value
			}
		}
	}
	return b
}
