// Package qr owns drawing a short URL as a QR code, in PNG or SVG.
package qr

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net/url"
	"regexp"
	"strings"

	goqr "github.com/piglig/go-qr"

	"billet/internal/link"
)

// The width and height of an image, in pixels.
const (
	DefaultSize = 512
	MinSize     = 128
	MaxSize     = 2048
)

// quietZone is the width, in modules, of the blank border that scanners need.
const quietZone = 4

// Code is a QR code: a grid of dark and light squares, which the standard calls modules.
//
// go-qr encodes it, but this package draws it. go-qr can draw only at a given
// number of pixels a module, and callers ask for an image of an exact size.
type Code struct{ grid *goqr.QrCode }

// New encodes a short URL, with medium error correction. Its key is percent-encoded,
// because scanners guess at the character set of anything but ASCII.
func New(shortURL string) (Code, error) {
	ascii := notASCII.ReplaceAllStringFunc(shortURL, url.PathEscape)
	grid, err := goqr.EncodeText(ascii, goqr.Medium)
	return Code{grid}, err
}

var notASCII = regexp.MustCompile(`[^[:ascii:]]+`)

// Side returns the code's width in modules, including the border.
func (c Code) Side() int { return c.grid.Size() + 2*quietZone }

// isDark takes a module's position, counted from the border's corner. All that lies outside the grid is light.
func (c Code) isDark(x, y int) bool {
	x, y = x-quietZone, y-quietZone
	inGrid := min(x, y) >= 0 && max(x, y) < c.grid.Size()
	return inGrid && c.grid.Module(x, y)
}

// Path returns the dark modules as SVG path data, in which a module is one unit wide.
func (c Code) Path() string {
	var path strings.Builder
	for y := range c.Side() {
		for x := range c.Side() {
			// One rectangle covers each horizontal run of dark modules.
			startsRun := c.isDark(x, y) && !c.isDark(x-1, y)
			if !startsRun {
				continue
			}
			length := 1
			for c.isDark(x+length, y) {
				length++
			}
			fmt.Fprintf(&path, "M%d %dh%dv1h-%dz", x, y, length, length)
		}
	}
	return path.String()
}

// Image draws the code in the format "png" or "svg", size pixels wide and high.
func (c Code) Image(format string, size int) (data []byte, contentType string, err error) {
	smallest := max(MinSize, c.Side()) // a module needs at least one pixel
	if size < smallest || size > MaxSize {
		return nil, "", link.Refuse(link.Invalid, "size", "must be from %d to %d", smallest, MaxSize)
	}
	switch format {
	case "svg":
		return c.drawSVG(size), "image/svg+xml", nil
	case "png":
		data, err := c.drawPNG(size)
		return data, "image/png", err
	default:
		return nil, "", link.Refuse(link.Invalid, "format", "must be png or svg")
	}
}

func (c Code) drawSVG(size int) []byte {
	const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d" shape-rendering="crispEdges">` +
		`<rect width="100%%" height="100%%" fill="#fff"/><path d="%s"/></svg>`
	return fmt.Appendf(nil, svg, size, size, c.Side(), c.Side(), c.Path())
}

func (c Code) drawPNG(size int) ([]byte, error) {
	// Each module is a whole number of pixels, and the pixels left over widen the border.
	modulePixels := size / c.Side()
	margin := (size - modulePixels*c.Side()) / 2

	const black = 1 // its index in the palette
	picture := image.NewPaletted(image.Rect(0, 0, size, size), color.Palette{color.White, color.Black})
	for y := range c.Side() {
		top := margin + y*modulePixels
		row := picture.Pix[top*size:][:size]
		for x := margin; x < size; x++ {
			if c.isDark((x-margin)/modulePixels, y) {
				row[x] = black
			}
		}
		for below := 1; below < modulePixels; below++ {
			copy(picture.Pix[(top+below)*size:], row)
		}
	}
	var encoded bytes.Buffer
	err := png.Encode(&encoded, picture)
	return encoded.Bytes(), err
}
