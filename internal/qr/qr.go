// Package qr owns drawing a short URL as a QR code.
package qr

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"

	goqr "github.com/piglig/go-qr"

	"billet/internal/link"
)

// The sizes of an image, in pixels.
const (
	DefaultSize = 512
	MinSize     = 128
	MaxSize     = 2048
)

// quietZone is the blank border that scanners need, in modules.
const quietZone = 4

// Code is a grid of modules. It is drawn here, because go-qr can make an image
// of a given scale but not of a given size.
type Code struct{ grid *goqr.QrCode }

// New encodes text.
func New(text string) (Code, error) {
	grid, err := goqr.EncodeText(text, goqr.Medium)
	return Code{grid}, err
}

// Side is the width in modules, with the border.
func (c Code) Side() int { return c.grid.Size() + 2*quietZone }

func (c Code) dark(x, y int) bool {
	x, y = x-quietZone, y-quietZone
	return min(x, y) >= 0 && max(x, y) < c.grid.Size() && c.grid.Module(x, y)
}

// Path is the dark modules as SVG path data, one unit each.
func (c Code) Path() string {
	var path strings.Builder
	for y := range c.Side() {
		for x := 0; x < c.Side(); x++ {
			run := 0
			for c.dark(x+run, y) {
				run++
			}
			if run > 0 {
				fmt.Fprintf(&path, "M%d %dh%dv1h-%[3]dz", x, y, run)
			}
			x += run
		}
	}
	return path.String()
}

// Image draws the code as png or svg, size pixels square.
func (c Code) Image(format string, size int) (data []byte, contentType string, err error) {
	if size < max(MinSize, c.Side()) || size > MaxSize {
		return nil, "", link.Refuse(link.Invalid, "size", "must be from %d to %d", max(MinSize, c.Side()), MaxSize)
	}
	switch format {
	case "svg":
		return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%[1]d" viewBox="0 0 %d %[2]d" shape-rendering="crispEdges">`+
			`<rect width="100%%" height="100%%" fill="#fff"/><path d="%s"/></svg>`, size, c.Side(), c.Path()), "image/svg+xml", nil
	case "png":
		// Modules are whole pixels, and what is left over widens the border.
		scale := size / c.Side()
		margin := (size - scale*c.Side()) / 2
		picture := image.NewPaletted(image.Rect(0, 0, size, size), color.Palette{color.White, color.Black})
		for y := margin; y < size; y++ {
			for x := margin; x < size; x++ {
				if c.dark((x-margin)/scale, (y-margin)/scale) {
					picture.SetColorIndex(x, y, 1)
				}
			}
		}
		var out bytes.Buffer
		err := png.Encode(&out, picture)
		return out.Bytes(), "image/png", err
	}
	return nil, "", link.Refuse(link.Invalid, "format", "must be png or svg")
}
