package store

import (
	"encoding/json"
	"regexp"
	"strings"
)

// hidden stands for what has been left out.
const hidden = "…"

// Conceal returns a JSON document without the three things in it that may be
// secret: the values of the linker's -X flags, the paths of URLs, and what a
// measured program printed. Every document that is stored passes through it. So
// does every one that the page shows, since an earlier whet stored all three.
func Conceal(document []byte) []byte {
	var key, keyBefore, textBefore string
	return jsonString.ReplaceAllFunc(document, func(token []byte) []byte {
		if name, isKey := strings.CutSuffix(string(token), ":"); isKey {
			keyBefore, key = key, strings.Trim(name, "\" \t\r\n")
			return token
		}
		var text string
		if json.Unmarshal(token, &text) != nil {
			return token
		}
		concealed := field{key, keyBefore, textBefore}.conceal(text)
		if textBefore = text; concealed == text {
			return token
		}
		token, _ = json.Marshal(concealed) // a string cannot fail
		return token
	})
}

// jsonString matches a string, with its colon if it is a key. Documents are
// edited in place to keep their order and the precision of their numbers.
var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:\s*:)?`)

// A field is the place of a string in a document. The field before it tells a
// warning's message, which follows its kind, from a failure's, which follows a label.
type field struct{ key, keyBefore, textBefore string }

func (f field) conceal(text string) string {
	switch f.key {
	case "patch", "source", "test", "input", "before", "after":
		return text // source code, which is stored on purpose
	case "flags", "details":
		text = withoutLinkValues(text)
	}
	return WithoutURLPaths(f.withoutOutput(text))
}

// withoutOutput cuts a sentence where it begins to quote a program.
func (f field) withoutOutput(text string) string {
	switch {
	case f.key == "failure", f.key == "message" && f.keyBefore == "label":
		// A benchmark's failure is its last words alone, unless it was stopped.
		if text != "" && !strings.HasPrefix(text, "did not finish within") {
			return "it failed, and what it printed is not stored"
		}
	case f.key == "problem":
		// A command's last words follow a line that says how it ended.
		text, _, _ = strings.Cut(text, ":\n")
	case f.key == "message" && f.keyBefore == "kind" && (f.textBefore == "failed" || f.textBefore == "failing-benchmark"):
		if said, _, quotes := strings.Cut(text, ": "); quotes {
			return said + "."
		}
	case f.key == "reason" && f.textBefore == "rejected":
		return quotingRejection.ReplaceAllString(text, "$1")
	}
	return text
}

// quotingRejection matches the reasons of whet fix that end with a quotation.
var quotingRejection = regexp.MustCompile(`(?s)^(the program's .*? changes|the server.*?|.*? (?:fails|fails with it|no whole answer|shows how)): .*`)

// urlPath matches a URL that has more than an origin, up to any punctuation
// after it. One inside a word, as in a benchmark's name, is not matched.
var urlPath = regexp.MustCompile(`((?:^|[\s("])https?://[^\s/?]+)[/?]\S*[^\s.,:;)"]`)

// WithoutURLPaths cuts each URL in a sentence to its origin.
func WithoutURLPaths(text string) string { return urlPath.ReplaceAllString(text, "$1/"+hidden) }
