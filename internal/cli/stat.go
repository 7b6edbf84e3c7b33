package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/whet/whet/internal/flow/compare"
	"github.com/whet/whet/internal/render/comparison"
)

func (a *app) statCommand() *cobra.Command {
	var shared comparisonFlags
	stat := compare.Stat{Stdin: a.stdin}
	cmd := &cobra.Command{
		Use:   "stat [LABEL=]FILE...",
		Short: "Summarise or compare saved benchmark output",
		Long: `Stat summarises the output of go test -bench, and compares each column with the
first. It takes benchstat's flags, and adds an interval and a verdict.`,
		Example: `  whet stat old.txt new.txt              compare two runs of go test -bench
  go test -bench . -count 10 | whet stat
  whet stat --col /format results.txt    compare sub-benchmarks with each other
  whet stat --fail-over 3% shard-*.txt   merge the parts of whet bench --shard`,
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if stat.Gate, err = shared.gate(); err != nil {
				return err
			}
			if !(stat.Confidence > 0 && stat.Confidence < 1) {
				return fmt.Errorf("--confidence is %v; give a level between 0 and 1, such as 0.95", stat.Confidence)
			}
			if stat.Inputs, stat.Alpha, stat.Margin = args, shared.alpha, shared.margin; len(args) == 0 {
				if f, ok := a.stdin.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
					return errors.New("name files of benchmark output, as in \"whet stat old.txt new.txt\", or pipe it in")
				}
				stat.Inputs = []string{"-"}
			}
			// The heap is mostly numbers, which cost a collection nothing to scan.
			defer debug.SetGCPercent(debug.SetGCPercent(25))
			report, err := stat.Run()
			if err != nil {
				return err
			}
			return shared.show(a, report, comparison.Benchmarks)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&stat.Filter, "filter", "*", "use only the results that match a benchstat `query`")
	flags.StringVar(&stat.Table, "table", compare.DefaultTable, "make a table for each value of `keys`")
	flags.StringVar(&stat.Row, "row", compare.DefaultRow, "make a row for each value of `keys`")
	flags.StringVar(&stat.Column, "col", compare.DefaultColumn, "make a column for each value of `keys`")
	flags.StringVar(&stat.Ignore, "ignore", "", "ignore differences in `keys`")
	flags.Float64Var(&stat.Confidence, "confidence", 0.95, "the confidence `level` of each median's interval")
	shared.register(a, cmd)
	return cmd
}
