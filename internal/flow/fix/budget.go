package fix

import "time"

// DefaultBudget is the time that a job aims to end within, unless the program
// is so slow that a few trials take longer.
const DefaultBudget = 150 * time.Second

// trialRuns is the most runs of a slow program that one measurement takes.
const trialRuns = 12

// budget returns the time for the whole job.
func (l *lab) budget() time.Duration {
	const runs = 80 // for four trials that gain nothing, and more that do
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

// closeBudget returns the longest that any one workload is measured.
func (l *lab) closeBudget() time.Duration { return l.budget() / 15 }

// closeLook allows one more workload's time for linking.
func (l *lab) closeLook(n int) time.Duration {
	return max(time.Duration(n+1)*l.closeBudget(), trialRuns*l.subject.runTime())
}

// claimBudget returns the longest that the whole patch is measured on each of n
// workloads that it should speed up. A user's patch has the job to itself.
func (l *lab) claimBudget(n int) time.Duration {
	all := l.budget() / 6
	if l.PatchFile != "" {
		all = l.budget() / 2
	}
	return min(l.closeBudget(), all/time.Duration(n))
}

// guardBudget is the same for the workloads that it must merely not slow down.
func (l *lab) guardBudget(n int) time.Duration {
	return min(l.trialBudget(), l.budget()/10/time.Duration(n))
}

// reserve is the time for the last profile, the confirmation and the coverage.
// The time of a trial shows what linking and testing cost on this machine.
func (l *lab) reserve(trial time.Duration) time.Duration {
	n := len(l.subject.workloads())
	return l.profiled.took + max(l.claimBudget(n)*time.Duration(n)+trial, trialRuns*l.subject.runTime())
}
