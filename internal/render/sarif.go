package render

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/whet/whet/analyzers"
	"github.com/whet/whet/internal/flow/vet"
)

type object = map[string]any

// SARIF writes a report as a SARIF 2.1.0 log. Files under the report's root are
// relative to it, which is how code-scanning services match them to a repository.
func (p *Printer) SARIF(report *vet.Report, rules []vet.Rule, version string) {
	var descriptors, results, notifications []object
	index, docs := map[string]int{}, map[string]string{}
	for _, a := range analyzers.All() {
		docs[a.Name] = a.Doc
	}
	for i, rule := range rules {
		index[rule.Name] = i
		descriptors = append(descriptors, sarifRule(rule, docs[rule.Name]))
	}
	for _, f := range report.Findings {
		text := f.Reason + " " + f.Advice
		if f.Cost != "" {
			text = f.Cost + ": " + text
		}
		results = append(results, object{
			"ruleId": f.Rule, "ruleIndex": index[f.Rule], "level": "warning",
			"message": sarifMessage(text),
			"locations": []object{{"physicalLocation": object{
				"artifactLocation": sarifArtifact(report.Root, f.File),
				"region":           object{"startLine": f.Line},
			}}},
			"properties": object{"kind": f.Kind, "share": f.Share, "fixable": f.Fix != ""},
		})
	}
	for _, w := range report.Warnings {
		notifications = append(notifications, object{"level": "warning", "message": sarifMessage(w.Message)})
	}
	// A write error is kept by p, and nothing here can fail to encode.
	_ = JSON(p, object{
		"version": "2.1.0",
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"runs": []object{{
			"tool":               object{"driver": object{"name": "whet", "version": version, "rules": descriptors}},
			"invocations":        []object{{"executionSuccessful": !report.Incomplete, "toolExecutionNotifications": notifications}},
			"originalUriBaseIds": object{"SRCROOT": object{"uri": strings.TrimSuffix(fileURI(report.Root), "/") + "/"}},
			"results":            results,
		}},
	})
}

// sarifRule has the three texts that GitHub's code scanning requires. A rule's
// documentation is its title, and then what to do unless it has a rewrite.
func sarifRule(rule vet.Rule, doc string) object {
	_, advice, _ := strings.Cut(doc, "\n\n")
	advice = cmp.Or(strings.Join(strings.Fields(advice), " "), `"whet fix" makes this rewrite where the code is costly, and keeps it if it proves faster.`)
	return object{
		"id":               rule.Name,
		"shortDescription": object{"text": rule.Title},
		// GitHub takes at most 1024 characters here.
		"fullDescription": object{"text": fmt.Sprintf("%.1024s", strings.TrimSuffix(rule.Title, ".")+". "+advice)},
		"help":            object{"text": advice},
	}
}

// sarifMessage keeps quoted code, such as fs[i](x), from being read as a link.
func sarifMessage(text string) object {
	return object{"text": strings.ReplaceAll(text, "](", `\](`)}
}

func sarifArtifact(root, file string) object {
	if rel, err := filepath.Rel(root, file); err == nil && filepath.IsLocal(rel) {
		return object{"uri": (&url.URL{Path: filepath.ToSlash(rel)}).String(), "uriBaseId": "SRCROOT"}
	}
	return object{"uri": fileURI(file)}
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
