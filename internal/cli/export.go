package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/flow/dig"
	"github.com/whet/whet/internal/proc/scratch"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/render/export"
)

// An exportFormat is a format and the file names that imply it.
type exportFormat struct {
	name     string
	patterns []string
	write    func(io.Writer, *dig.Session) error
}

func exportFormats(q *queryFlags, edgeFraction *float64) []exportFormat {
	return []exportFormat{
		{"svg", []string{"*.svg"}, func(w io.Writer, s *dig.Session) error {
			return export.Flame(w, s.Fold(q.granularity).Flame(export.MinFlameWidth), s.Title)
		}},
		{"folded", []string{"*.folded", "*.collapsed", "*.txt"}, func(w io.Writer, s *dig.Session) error {
			return export.Folded(w, s.Fold(q.granularity))
		}},
		{"dot", []string{"*.dot", "*.gv"}, func(w io.Writer, s *dig.Session) error {
			return export.DOT(w, s.CallGraph(q.granularity, q.trim, *edgeFraction), s.Title)
		}},
		{"callgrind", []string{"callgrind.*", "*.callgrind"}, func(w io.Writer, s *dig.Session) error {
			return export.Callgrind(w, s.CallGraph(query.Lines, query.Trim{}, 0))
		}},
		{"pprof", []string{"*.pprof", "*.prof", "*.pb.gz", "*.pgo"}, func(w io.Writer, s *dig.Session) error {
			return s.Profile().Write(w)
		}},
		{chromeFormat, []string{"*.json"}, nil},
	}
}

// chooseFormat goes by --format, or else by the name of the output.
func chooseFormat(formats []exportFormat, name, output string) (exportFormat, error) {
	for _, format := range formats {
		implied := slices.ContainsFunc(format.patterns, func(pattern string) bool {
			matched, _ := filepath.Match(pattern, strings.ToLower(filepath.Base(output)))
			return matched
		})
		if format.name == name || name == "" && implied {
			return format, nil
		}
	}
	return exportFormat{}, fmt.Errorf("choose a --format from %s, or name a file that implies one, as in -o flame.svg", strings.Join(formatNames(formats), ", "))
}

func formatNames(formats []exportFormat) (names []string) {
	for _, format := range formats {
		names = append(names, format.name)
	}
	return names
}

func (a *app) exportCommand() *cobra.Command {
	var q queryFlags
	var formatName, output string
	var edgeFraction float64
	cmd := &cobra.Command{
		Use:   "export [SOURCE...]",
		Short: "Write a profile as a flame graph, or in another tool's format",
		Long: `Export writes the sources, summed and filtered, in one of these formats:

  svg        a flame graph that needs no other file, with zoom and search
  folded     one line for each stack, for speedscope or flamegraph.pl
  dot        a call graph, for Graphviz
  callgrind  for KCachegrind
  pprof      for go tool pprof, or as default.pgo for the compiler
  chrome     a whole execution trace, as JSON for Perfetto`,
		Example:           "  whet export -o flame.svg\n  whet export --format dot cpu.pprof | dot -Tpng -o calls.png\n  whet export -o default.pgo monday.pprof tuesday.pprof",
		ValidArgsFunction: completeSource,
		RunE: func(cmd *cobra.Command, sources []string) error {
			format, err := chooseFormat(exportFormats(&q, &edgeFraction), formatName, output)
			if output == "-" {
				output = ""
			}
			toStdout := output == ""
			switch {
			case err != nil:
				return err
			case toStdout && (a.json || format.name == "pprof" && a.out.Terminal()):
				return errors.New("name a file to write, with -o")
			}
			if err := checkOutput(output, slices.Concat(sources, q.request.BaseSources, q.diffBase)...); err != nil {
				return err
			}
			if format.name == chromeFormat {
				return a.exportTrace(cmd.Context(), sources, output)
			}
			session, err := q.open(cmd, a, sources)
			if err != nil {
				return err
			}
			if toStdout {
				defer a.log.Warnings(session.Warnings)
				return format.write(a.out, session)
			}
			if err := scratch.Replace(output, func(w io.Writer) error { return format.write(w, session) }); err != nil {
				return err
			}
			result := struct {
				File   string `json:"file"`
				Format string `json:"format"`
				dig.Context
			}{output, format.name, session.Context}
			return a.show(result, result.Warnings, func(p *render.Printer) { p.Printf("Wrote %s.\n", render.Clean(output)) })
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&output, "out", "o", "", "write to this `file` instead of standard output")
	flags.StringVar(&formatName, "format", "", "the `format`, of those above (default: as the file's name implies)")
	offer(cmd, "format", formatNames(exportFormats(&q, &edgeFraction))...)
	// These are pprof's spellings.
	flags.StringVar(&output, "output", "", "")
	flags.Lookup("output").Hidden = true
	for flag, format := range map[string]string{"svg": "svg", "folded": "folded", "dot": "dot", "callgrind": "callgrind", "proto": "pprof"} {
		whenSet(flags, flag, "", func() { formatName = format })
		flags.Lookup(flag).Hidden = true
	}
	flags.Float64Var(&edgeFraction, "edgefraction", 0.001, "leave out of a DOT graph the calls with less than this `share`")
	q.registerGranularity(cmd)
	q.registerFraction(cmd)
	q.register(cmd, 80, "nodes in a DOT graph")
	return cmd
}
