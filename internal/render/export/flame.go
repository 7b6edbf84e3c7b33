package export

import (
	"bufio"
	_ "embed"
	"fmt"
	"hash/crc32"
	"html"
	"io"
	"strings"

	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

// MinFlameWidth is the share of the whole under which a box is not worth
// drawing: a tenth of a pixel, which a zoom can still make out.
const MinFlameWidth = 0.1 / flameWidth

// The geometry, in pixels. flame.js reads what it needs from the document.
const (
	flameWidth     = 1200
	flameMargin    = 10
	headerHeight   = 56
	rowHeight      = 18
	characterWidth = 6.7 // of the monospaced font at 11 pixels
)

//go:embed flame.js
var flameScript string

const flameStyle = `text { font: 11px ui-monospace, Menlo, Consolas, monospace; fill: #1c1c1c }
#title { font: 600 15px system-ui, sans-serif }
#status, .button { font: 12px system-ui, sans-serif; fill: #444 }
.button { fill: #0b57a4; text-anchor: end; cursor: pointer }
.box { cursor: pointer }
.box rect { stroke: #fff; stroke-width: 0.5 }
.box:hover rect { stroke: #1c1c1c }
.box text { pointer-events: none }
.match rect { fill: #e879f9 }
.caller { opacity: 0.55 }`

func xmlText(text string) string { return html.EscapeString(oneLine(text)) }

// Flame writes a flame graph, callers above callees, as an SVG that needs no
// other file. It reads as a still picture; a browser adds zoom and search.
func Flame(w io.Writer, flame query.Flame, title string) error {
	out := bufio.NewWriter(w)
	width, height := flameWidth+2*flameMargin, headerHeight+(flame.Depth+1)*rowHeight+flameMargin
	legend := "Width is cost, and colour is package. Click a box to zoom."
	if flame.Diff {
		legend = "Width is the size of the change: red grew and blue shrank. Click a box to zoom."
	}
	fmt.Fprintf(out, `<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d">
<style>%[3]s</style>
<rect width="100%%" height="100%%" fill="#fff"/>
<text id="title" x="%[4]d" y="24">%[5]s</text>
<text id="status" x="%[4]d" y="44">%[6]s</text>
<text id="search" class="button" x="%[7]d" y="24" display="none">Search (/)</text>
<g id="boxes" transform="translate(%[4]d %[8]d)" data-width="%[9]d" data-character="%[10]g">
`, width, height, flameStyle, flameMargin, xmlText(title), legend, width-flameMargin, headerHeight, flameWidth, characterWidth)
	for _, box := range flame.Boxes {
		x, y, w := box.Left*flameWidth, box.Depth*rowHeight, box.Width*flameWidth
		colour, label := packageColour(box.Name), shortName(box.Name)
		if flame.Diff {
			colour = tint(box.Growth)
		}
		fmt.Fprintf(out, `<g class="box" data-left="%.8f" data-width="%.8f" data-label="%s"><title>%s (%s, %s)</title>`,
			box.Left, box.Width, xmlText(label), xmlText(box.Name), xmlText(flame.Format(box.Value)), xmlText(unit.Percent(box.Share)))
		fmt.Fprintf(out, `<rect x="%.2f" y="%d" width="%.2f" height="%d" rx="2" fill="%s"/><text x="%.2f" y="%d">%s</text></g>`+"\n",
			x, y, w, rowHeight-1, colour, x+3, y+12, xmlText(fitted(label, w)))
	}
	fmt.Fprintf(out, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", flameScript)
	return out.Flush()
}

// fitted cuts a label to a width, as flame.js does after a zoom.
func fitted(label string, width float64) string {
	runes, room := []rune(label), int((width-5)/characterWidth)
	switch {
	case len(runes) <= room:
		return label
	case room < 3:
		return ""
	}
	return string(runes[:room-1]) + "…"
}

// packageColour gives a package the same colour in every graph, and the runtime grey.
func packageColour(name string) string {
	function, _, _ := strings.Cut(name, " ")
	symbol := source.Symbol(function)
	if symbol.Runtime() || name == "all" {
		return "#d4d7dc"
	}
	if pkg := symbol.Package(); pkg != "" {
		name = pkg
	}
	palette := [...]string{"#f6b26b", "#f9d57a", "#f4a28c", "#b6d7a8", "#9fd5d1", "#a9c7f0", "#d9c2a3", "#e3e08f", "#f3b8c6", "#c7bdec"}
	return palette[crc32.ChecksumIEEE([]byte(name))%uint32(len(palette))]
}
