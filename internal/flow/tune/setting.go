package tune

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

const mebibyte = 1 << 20

// gcOff is the setting.gogc that leaves the memory limit alone to start collections.
const gcOff = -1

// A setting is one configuration of a program. The zero setting is the defaults.
type setting struct {
	gogc  int
	limit int64 // GOMEMLIMIT, in whole mebibytes' worth of bytes
	procs int
	pgo   bool // built with its own profile
}

// env returns the variables that differ from the defaults.
func (s setting) env() map[string]string {
	env := map[string]string{}
	if s.gogc == gcOff {
		env["GOGC"] = "off"
	} else if s.gogc != 0 {
		env["GOGC"] = strconv.Itoa(s.gogc)
	}
	if s.limit != 0 {
		env["GOMEMLIMIT"] = strconv.FormatInt(s.limit/mebibyte, 10) + "MiB"
	}
	if s.procs != 0 {
		env["GOMAXPROCS"] = strconv.Itoa(s.procs)
	}
	return env
}

func tunedVariables() []string { return []string{"GOGC", "GOMEMLIMIT", "GOMAXPROCS"} }

// environ returns all the tuned variables. The runtime takes an empty one as
// unset, so those in whet's own environment have no effect.
func (s setting) environ() []string {
	var list []string
	for _, name := range tunedVariables() {
		list = append(list, name+"="+s.env()[name])
	}
	return list
}

func (s setting) String() string {
	var words []string
	env := s.env()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		words = append(words, name+"="+env[name])
	}
	if s.pgo {
		words = append(words, "-pgo")
	}
	if words == nil {
		return "defaults"
	}
	return strings.Join(words, " ")
}
