package render

import "strings"

// EscapeMarkdown keeps text from being read as markup, a mention or a second line.
func EscapeMarkdown(text string) string {
	var out strings.Builder
	for _, r := range strings.Join(strings.Fields(Clean(text)), " ") {
		if strings.ContainsRune("\\`*_[]<>|~&#$", r) {
			out.WriteByte('\\')
		}
		if out.WriteRune(r); r == '@' {
			out.WriteString("<!-- -->")
		}
	}
	return out.String()
}

// codeBlock writes text between fences that are longer than any within it.
func (p *Printer) codeBlock(language, text string) {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	p.Printf("%s%s\n%s\n%s\n\n", fence, language, strings.TrimRight(Clean(text), "\n"), fence)
}

func (p *Printer) markdownRow(cells []Cell) {
	for _, cell := range cells {
		text := EscapeMarkdown(cell.Text)
		if cell.Style == Good || cell.Style == Bad {
			text = "**" + text + "**"
		}
		p.Printf("| %s ", text)
	}
	p.Printf("|\n")
}

// markdownList writes nothing if there are no items.
func (p *Printer) markdownList(title string, items []string) {
	if len(items) == 0 {
		return
	}
	p.Printf("%s\n\n", title)
	for _, item := range items {
		p.Printf("- %s\n", EscapeMarkdown(item))
	}
	p.Printf("\n")
}
