package cli

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/flow/inspect"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/recording/remote"
	"github.com/whet/whet/internal/store"
)

// runRemote is whet run with URLs for its target.
func (a *app) runRemote(cmd *cobra.Command, urls []string, flags *serverFlags, local profiler.Request, limit int) error {
	switch {
	case slices.ContainsFunc(urls, func(arg string) bool { return !endpoint.IsURL(arg) }):
		return errors.New("give URLs or a package, not both; to start a server and load it, write \"whet run PKG --load URL\"")
	case flags.url != "":
		return errors.New("--load starts a server from a package; for one that is running, write \"whet load URL --profile DEBUG_URL\"")
	}
	access, err := flags.access()
	if err != nil {
		return err
	}
	s, err := store.Open()
	if err != nil {
		return err
	}
	report, err := inspect.Remote(cmd.Context(), s, remote.Request{URLs: urls, Access: access, Profiles: local.Profiles,
		Trace: local.Trace, Duration: local.Duration, Name: local.Name, Progress: a.progress}, limit)
	if err != nil {
		return err
	}
	return a.showReport(report)
}

// acceptURLs lets the commands that read sources take URLs. Each is recorded
// into a run, whose directory then stands in its place.
func (a *app) acceptURLs(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if !slices.Contains([]string{"report", "top", "list", "peek", "disasm", "export", "explain", "vet", "web"}, cmd.Name()) {
			continue
		}
		sources := &urlSources{app: a}
		sources.register(cmd.Flags())
		for _, name := range []string{"auth", "cacert", "cert", "key", "insecure"} {
			cmd.Flag(name).Hidden = true
		}
		cmd.Flag("header").Usage = "for a URL, send this `header`; -a and the TLS flags of whet load apply too"
		cmd.Flags().DurationVar(&sources.duration, "duration", 0, "for a URL, record for this `time` (default 10s)")
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			args, err := sources.replace(cmd, args)
			if sources.scratch != "" {
				defer os.RemoveAll(sources.scratch)
			}
			if err != nil {
				return err
			}
			return run(cmd, args)
		}
	}
}

type urlSources struct {
	accessFlags
	app      *app
	duration time.Duration
	scratch  string // for copies, and for runs that must not become the last
}

func (u *urlSources) replace(cmd *cobra.Command, args []string) ([]string, error) {
	for _, name := range []string{"base", "diff_base", "profile"} {
		flag := cmd.Flag(name)
		if flag == nil {
			continue
		}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			refs, err := u.record(cmd, list.GetSlice())
			if err = errors.Join(err, list.Replace(refs)); err != nil {
				return nil, err
			}
		} else if ref := flag.Value.String(); endpoint.IsURL(ref) {
			refs, err := u.record(cmd, []string{ref})
			if err != nil {
				return nil, err
			}
			_ = flag.Value.Set(refs[0]) // a string takes anything
		}
	}
	return u.record(cmd, args)
}

// record replaces each URL of a file by a copy, and the other URLs among refs by
// one run, at the end.
func (u *urlSources) record(cmd *cobra.Command, refs []string) ([]string, error) {
	if !slices.ContainsFunc(refs, endpoint.IsURL) {
		return refs, nil
	}
	access, err := u.access()
	if err != nil {
		return nil, err
	}
	s, err := store.Open()
	if err == nil && u.scratch == "" {
		u.scratch, err = s.TempDir()
	}
	if err != nil {
		return nil, err
	}
	var local, urls []string
	for _, ref := range refs {
		if remote.IsFile(ref) {
			if ref, err = remote.Download(cmd.Context(), ref, access, u.scratch); err != nil {
				return nil, err
			}
		} else if endpoint.IsURL(ref) {
			urls = append(urls, ref)
			continue
		}
		local = append(local, ref)
	}
	if urls == nil {
		return local, nil
	}
	if cmd.Name() != "report" || cmd.Flags().Changed("base") {
		s = store.Store{Dir: u.scratch}
	}
	run, err := remote.Record(cmd.Context(), s, remote.Request{URLs: urls, Access: access, Duration: u.duration, Progress: u.app.progress})
	if err != nil {
		return nil, err
	}
	return append(local, run.Dir), nil
}
