package eventlog

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Sieve rules out most of the entries that a reader does not want, at a small part of the cost of decoding them.
type Sieve struct {
	types [][]byte
	key   []byte // empty for any
}

// NewSieve passes the entries that have one of the types, and a link with the key, unless that is empty.
func NewSieve(types []string, key string) (s Sieve) {
	for _, name := range types {
		s.types = append(s.types, member("type", name))
	}
	if key != "" {
		s.key = member("key", key)
	}
	return s
}

// member is written as an entry's body has it.
func member(name, value string) []byte {
	encoded, _ := json.Marshal(value) // a string cannot fail
	return append([]byte(`"`+name+`":`), encoded...)
}

// MayPass is true of every wanted entry, and of a few others, such as one whose metadata has the same text.
func (s Sieve) MayPass(body []byte) bool {
	return bytes.Contains(body, s.key) && slices.ContainsFunc(s.types, func(text []byte) bool { return bytes.Contains(body, text) })
}
