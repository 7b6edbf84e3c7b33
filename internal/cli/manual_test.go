package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const repository = "../.."

// A page is a file of the manual, with its code blocks apart from its prose.
type page struct {
	name         string // from the top of the repository
	prose, shell []string
}

func manual(t *testing.T) (pages []page) {
	t.Helper()
	files, _ := filepath.Glob(repository + "/docs/*.md")
	for _, file := range append(files, repository+"/README.md") {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		name, _ := filepath.Rel(repository, file)
		p, fenced, language := page{name: filepath.ToSlash(name)}, false, ""
		for line := range strings.SplitSeq(strings.ReplaceAll(string(text), "\r", ""), "\n") {
			typed, prompted := strings.CutPrefix(strings.TrimSpace(line), "$ ")
			switch info, fence := strings.CutPrefix(strings.TrimSpace(line), "```"); {
			case fence:
				fenced, language = !fenced, info
			case prompted || fenced && language == "sh" || !fenced && strings.HasPrefix(line, "    whet "):
				p.shell = append(p.shell, typed)
			case !fenced:
				p.prose = append(p.prose, line)
			}
		}
		pages = append(pages, p)
	}
	return pages
}

// An example is a whet command that the manual or the help shows.
type example struct {
	args []string
	// inProse is set if it may be only the start of a command, as in `whet bench --base`.
	inProse bool
	// alone is set if it needs no shell: nothing is piped, redirected or expanded.
	alone bool
}

func (e example) String() string { return "whet " + strings.Join(e.args, " ") }

func (p page) examples() (all []example) {
	for _, line := range p.shell {
		all = append(all, examplesIn(line, false)...)
	}
	for _, span := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(strings.Join(p.prose, " "), -1) {
		all = append(all, examplesIn(strings.ReplaceAll(span[1], `\|`, "|"), true)...)
	}
	return all
}

// examplesIn splits a line of shell into commands and words, and returns whet's.
func examplesIn(line string, inProse bool) (all []example) {
	line = strings.Replace(line, "go run ./cmd/whet ", "whet ", 1)
	token := regexp.MustCompile(`<\(.*?\)|[|&;<>]+|#.*|(?:'[^']*'|"[^"]*"|[^\s|&;<>])+`)
	commands, alone := [][]string{nil}, true
	for _, word := range token.FindAllString(line, -1) {
		alone = alone && !strings.ContainsAny(word[:1], `|&;<>$"`)
		if last := &commands[len(commands)-1]; strings.Trim(word, "|&;<>") == "" {
			commands = append(commands, nil)
		} else if word[0] != '#' {
			*last = append(*last, strings.NewReplacer(`'`, "", `"`, "").Replace(word))
		}
	}
	for _, words := range commands {
		start := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
		if start >= 0 && words[start] == "whet" {
			all = append(all, example{words[start+1:], inProse, alone && start == 0})
		}
	}
	return all
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages, headings := manual(t), map[string]bool{}
	punctuation, link := regexp.MustCompile(`[^\pL\pN _-]`), regexp.MustCompile(`\]\(([^):]+)\)`)
	for _, p := range pages {
		for _, line := range p.prose {
			if title := strings.TrimLeft(line, "#"); title != line {
				anchor := punctuation.ReplaceAllString(strings.ToLower(strings.TrimSpace(title)), "")
				headings[p.name+"#"+strings.ReplaceAll(anchor, " ", "-")] = true
			}
		}
	}
	code := regexp.MustCompile("`[^`]+`")
	for _, p := range pages {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(strings.Join(p.prose, " "), ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			if file == "" {
				file = filepath.Base(p.name)
			}
			file = filepath.ToSlash(filepath.Join(filepath.Dir(p.name), file))
			if _, err := os.Stat(filepath.Join(repository, file)); err != nil || anchor != "" && !headings[file+"#"+anchor] {
				t.Errorf("%s links to %s, which is not there", p.name, match[1])
			}
		}
	}
}
