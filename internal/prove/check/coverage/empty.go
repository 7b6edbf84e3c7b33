package coverage

// Empty reports whether no code has changed that any build could run.
func (p *Probe) Empty() bool { return len(p.requirements) == 0 && len(p.unseen) == 0 && !p.indirect }
