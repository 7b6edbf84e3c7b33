package fix

import "time"

// DefaultBudget is the time that a job aims to end within, unless the program
// is so slow that a few trials take longer.
const DefaultBudget = 150 * time.Second

// budget returns the time for the whole job.
func (l *lab) budget() time.Duration {
	const runs = 40
	if l.Budget > 0 {
		return l.Budget
	}
	return max(DefaultBudget, runs*l.subject.runTime())
}

// profileTime returns how long each benchmark runs for a profile.
func (l *lab) profileTime() time.Duration {
	const least, most = 200 * time.Millisecond, 1500 * time.Millisecond
	return min(max(l.budget()/20/time.Duration(len(l.subject.workloads())), least), most)
}

// trialBudget returns the longest that a trial measures one workload. Clear
// gains are settled much sooner.
func (l *lab) trialBudget() time.Duration { return l.budget() / 50 }

// finalBudget returns the longest that the whole patch is measured on one
// workload. It is somewhat more than in a trial, since more workloads share the
// error rate, and more again for a user's patch, which has the job to itself.
func (l *lab) finalBudget() time.Duration {
	each, all := l.budget()/30, l.budget()/5
	if l.PatchFile != "" {
		each, all = l.budget()/15, l.budget()/2
	}
	return min(each, all/time.Duration(len(l.subject.workloads())))
}

// reserve is the time for the confirmation, the last profile and the coverage.
func (l *lab) reserve() time.Duration {
	const runs = 10
	measuring := max(l.finalBudget()*time.Duration(len(l.subject.workloads())), runs*l.subject.runTime())
	return measuring + l.profiled.took + l.budget()/15
}
