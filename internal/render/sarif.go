package render

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/whet/whet/internal/flow/vet"
)

type object = map[string]any

// SARIF writes a report as a SARIF 2.1.0 log. Files under the report's root are
// relative to it, which is how code-scanning services match them to a repository.
func (p *Printer) SARIF(report *vet.Report, rules []vet.Rule, version string) {
	var descriptors, results, notifications []object
	index := make(map[string]int)
	for i, rule := range rules {
		index[rule.Name] = i
		descriptors = append(descriptors, object{"id": rule.Name, "shortDescription": object{"text": rule.Title}})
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
