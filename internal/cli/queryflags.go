package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/whet/whet/internal/flow/dig"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/store"
)

// queryFlags are those that top, list, peek, disasm and export share. They
// have pprof's names, underscores and all.
type queryFlags struct {
	request     dig.Request
	diffBase    []string
	granularity query.Granularity
	trim        query.Trim
}

// whenSet adds a flag with no value that, unless given as false, calls set.
func whenSet(flags *pflag.FlagSet, name, usage string, set func()) {
	flags.BoolFunc(name, usage, func(value string) error {
		on, err := strconv.ParseBool(value)
		if on {
			set()
		}
		return err
	})
}

// registerSampleIndex adds --sample_index and its short forms.
func registerSampleIndex(flags *pflag.FlagSet, choice *string) {
	flags.StringVar(choice, "sample_index", "", "the sample `type` to use, by name or number; also --alloc_objects, --inuse_space and so on")
	for name, sampleType := range map[string]string{
		"alloc_objects": "alloc_objects", "alloc_space": "alloc_space", "inuse_objects": "inuse_objects", "inuse_space": "inuse_space",
		"contentions": "contentions", "total_delay": "delay",
	} {
		whenSet(flags, name, "", func() { *choice = sampleType })
		flags.Lookup(name).Hidden = true
	}
}

func (q *queryFlags) register(cmd *cobra.Command, defaultCount int, counted string) {
	flags, r := cmd.Flags(), &q.request
	flags.IntVarP(&q.trim.Count, "nodecount", "n", defaultCount, "show at most `N` "+counted+"; 0 for all")
	flags.BoolVar(&r.OwnCode, "own", false, "charge the cost of the runtime and libraries to your lines that call them")
	flags.StringVar(&r.Kind, "profile", "", "which `kind` of profile to take from a run (cpu, heap, block, mutex...) or a trace (wall, sched, sync, net, syscall)")
	registerSampleIndex(flags, &r.SampleIndex)
	flags.StringVar(&r.Unit, "unit", "", "show figures in full in this `unit`, such as ms or bytes")
	flags.StringVar(&r.Focus, "focus", "", "keep only the samples with a frame that matches this `regex`")
	flags.StringVar(&r.Ignore, "ignore", "", "drop the samples with a frame that matches this `regex`")
	flags.StringVar(&r.Hide, "hide", "", "drop the frames that match this `regex`")
	flags.StringVar(&r.Show, "show", "", "keep only the frames that match this `regex`")
	flags.StringVar(&r.ShowFrom, "show_from", "", "drop the callers of the frames that match this `regex`")
	flags.StringVar(&r.TagFocus, "tagfocus", "", "keep only the samples with this `label`, as in user=alice or bytes=1kb:")
	flags.StringVar(&r.TagIgnore, "tagignore", "", "drop the samples with this `label`")
	flags.BoolVar(&r.NoInlines, "noinlines", false, "charge inlined code to the function that holds it")
	flags.BoolVar(&r.RelativePercentages, "relative_percentages", false, "give shares of what is left after filtering")
	flags.StringArrayVar(&r.BaseSources, "base", nil, "subtract this `source`")
	flags.StringArrayVar(&q.diffBase, "diff_base", nil, "subtract this `source`, and give shares of its total")
	flags.BoolVar(&r.Normalize, "normalize", false, "scale to the base's total before subtracting")
}

func (q *queryFlags) registerGranularity(cmd *cobra.Command) {
	for _, g := range []struct {
		name, usage string
		value       query.Granularity
	}{
		{"functions", "", query.Functions},
		{"filefunctions", "", query.FileFunctions},
		{"lines", "group by line, not by function; also --files and --addresses", query.Lines},
		{"files", "", query.Files},
		{"addresses", "", query.Addresses},
	} {
		whenSet(cmd.Flags(), g.name, g.usage, func() { q.granularity = g.value })
		cmd.Flags().Lookup(g.name).Hidden = g.usage == ""
	}
}

func (q *queryFlags) registerFraction(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&q.trim.Fraction, "nodefraction", 0.005, "leave out what has less than this `share` of the cumulative cost")
}

func (q *queryFlags) registerSourcePath(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&q.request.SourcePath, "source_path", nil, "also look for source files under this `directory`")
}

// open checks the flags and reads the sources.
func (q *queryFlags) open(cmd *cobra.Command, a *app, sources []string) (*dig.Session, error) {
	r := q.request
	switch {
	case len(q.diffBase) > 0 && len(r.BaseSources) > 0:
		return nil, errors.New("give --base or --diff_base, not both")
	case r.Normalize && len(q.diffBase)+len(r.BaseSources) == 0:
		return nil, errors.New("--normalize needs --base or --diff_base")
	case q.trim.Fraction > 1:
		return nil, fmt.Errorf("--nodefraction is a share from 0 to 1, not %v", q.trim.Fraction)
	case len(q.diffBase) > 0:
		r.BaseSources, r.DiffBase = q.diffBase, true
	}
	if q.trim.Count == 0 && !cmd.Flags().Changed("nodefraction") {
		q.trim.Fraction = 0
	}
	r.Sources, r.MaxFunctions = sources, q.trim.Count
	runs, err := store.Open()
	if err != nil {
		return nil, err
	}
	return dig.Open(runs, r, a.progress)
}

// needsFunction checks the arguments of a command that takes REGEX [SOURCE...].
func needsFunction() cobra.PositionalArgs {
	return atLeastOne("function", "main.parse", `"whet top" lists them`)
}
