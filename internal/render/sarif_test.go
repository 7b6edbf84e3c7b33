package render

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/whet/whet/internal/flow/vet"
)

func TestEverySARIFRuleHasTheTextsThatGitHubRequires(t *testing.T) {
	var out bytes.Buffer
	NewPrinter(&out).SARIF(&vet.Report{}, vet.Rules(), "v1")
	type message struct{ Text string }
	var log struct {
		Runs []struct {
			Tool struct {
				Driver struct {
					Rules []struct {
						ID                                      string
						ShortDescription, FullDescription, Help message
					}
				}
			}
		}
	}
	if err := json.Unmarshal(out.Bytes(), &log); err != nil || len(log.Runs[0].Tool.Driver.Rules) != len(vet.Rules()) {
		t.Fatalf("%v in %s", err, &out)
	}
	for _, rule := range log.Runs[0].Tool.Driver.Rules {
		if rule.ShortDescription.Text == "" || rule.Help.Text == "" || len(rule.FullDescription.Text) <= len(rule.ShortDescription.Text) {
			t.Errorf("%+v", rule)
		}
	}
}
