package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/whet/whet/internal/collect/perfevent"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"whet": main})
}

// TestScript runs testdata/script. Beyond testscript's own commands, a script has:
//
//	status N COMMAND...   run a command that must exit with status N
//	json PATH REGEX       match a field of the last standard output, as in findings.0.kind
//	jsonenv NAME PATH     set a variable to such a field
//
// In a PATH, * stands for any element of a list and len for its length. $REPO is
// the root of this repository, and each script has a store of its own.
func TestScript(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	// Scripts get a bare environment; sharing the caches keeps builds warm.
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOFLAGS", "GOTOOLCHAIN", "CGO_ENABLED").Output()
	var goEnv map[string]string
	if err := errors.Join(err, json.Unmarshal(out, &goEnv)); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		UpdateScripts:       os.Getenv("UPDATE_SCRIPTS") != "",
		Setup: func(env *testscript.Env) error {
			for name, value := range goEnv {
				env.Setenv(name, value)
			}
			env.Setenv("GOPROXY", "off")
			env.Setenv("REPO", repo)
			env.Setenv("WHET_HOME", filepath.Join(env.WorkDir, ".whet"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name == "cgo" {
				return goEnv["CGO_ENABLED"] == "1", nil
			}
			if name == "perf" { // the system lets this user sample its own processes
				sampler, err := perfevent.Launch(func() error { return nil }, func(perfevent.Sample) {})
				if err == nil {
					sampler.Stop()
				}
				return err == nil, nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": scriptStatus, "json": scriptJSON, "jsonenv": scriptJSONEnv,
			"server": scriptServer,
		},
	})
}

func scriptStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func scriptJSON(ts *testscript.TestScript, negated bool, args []string) {
	pattern, err := regexp.Compile("^(?s:" + args[1] + ")$")
	ts.Check(err)
	values, matched := stdoutFields(ts, args[0]), false
	for _, value := range values {
		matched = matched || pattern.MatchString(value)
	}
	if matched == negated {
		ts.Fatalf("%s is %q; matching %s = %v", args[0], values, args[1], matched)
	}
}

func scriptJSONEnv(ts *testscript.TestScript, _ bool, args []string) {
	values := stdoutFields(ts, args[1])
	if len(values) != 1 {
		ts.Fatalf("%s is %q, want one value", args[1], values)
	}
	ts.Setenv(args[0], values[0])
}

func stdoutFields(ts *testscript.TestScript, path string) []string {
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	return jsonFields(document, strings.Split(path, "."))
}

func jsonFields(v any, path []string) (values []string) {
	if len(path) == 0 {
		if number, ok := v.(float64); ok {
			return []string{strconv.FormatFloat(number, 'f', -1, 64)}
		}
		return []string{fmt.Sprint(v)}
	}
	switch v := v.(type) {
	case map[string]any:
		if field, ok := v[path[0]]; ok {
			return jsonFields(field, path[1:])
		}
	case []any:
		if path[0] == "len" {
			return []string{strconv.Itoa(len(v))}
		}
		for i, item := range v {
			if path[0] == "*" || path[0] == strconv.Itoa(i) {
				values = append(values, jsonFields(item, path[1:])...)
			}
		}
	}
	return values
}
