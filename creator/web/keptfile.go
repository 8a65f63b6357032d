package web

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"net/http"

	"billet/internal/link"
)

// A browser cannot be given a file to send again, and the form's next request may reach another creator.
// So a page that asks about an upload carries the file itself, compressed, in a hidden field.

const (
	// maxKept is in compressed bytes. It holds about half a million rows of CSV.
	maxKept = 8 << 20
	// maxDiscarded is how much of a refused upload is waited for.
	maxDiscarded = 256 << 20
)

// fileKeeper copies a file while it is read.
type fileKeeper struct {
	file   io.Reader
	packed bytes.Buffer
	packer *gzip.Writer // nil once the file has proved too large, or has broken off
	size   int
}

func keep(file io.Reader) *fileKeeper {
	k := &fileKeeper{file: file}
	k.packer, _ = gzip.NewWriterLevel(&k.packed, gzip.BestSpeed) // the level is valid
	return k
}

func (k *fileKeeper) Read(p []byte) (int, error) {
	n, err := k.file.Read(p)
	if k.size += n; k.packed.Len() > maxKept || k.size > maxDiscarded || err != nil && !errors.Is(err, io.EOF) {
		k.packer, k.packed = nil, bytes.Buffer{}
	}
	if k.packer != nil {
		_, _ = k.packer.Write(p[:n]) // to memory, so it cannot fail
	}
	return n, err
}

// fieldValue reads the rest of the file. It is empty if that could not be kept.
func (k *fileKeeper) fieldValue() string {
	for k.packer != nil {
		if _, err := io.CopyN(io.Discard, k, 1<<20); errors.Is(err, io.EOF) && k.packer != nil && k.packer.Close() == nil {
			return base64.URLEncoding.EncodeToString(k.packed.Bytes())
		}
	}
	return ""
}

// keptFile reads what fieldValue gave.
type keptFile struct{ io.Reader }

func openKept(value io.Reader) (io.Reader, error) {
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.URLEncoding, value))
	if err != nil {
		return nil, errKeptFileBroken()
	}
	return keptFile{http.MaxBytesReader(nil, unpacked, maxDiscarded)}, nil
}

func (f keptFile) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = errKeptFileBroken()
	}
	return n, err
}

func errKeptFileBroken() error {
	return link.Refuse(link.Invalid, "file", "did not arrive whole; choose it again")
}
