package proc

// A Snapshot is what a running process has used since it started.
type Snapshot struct {
	Name    string // of its executable
	Started uint64 // in the system's own unit; tells it from a later process with the same id
	Usage          // without Wall

	ReadCalls, ReadBytes, WriteCalls, WriteBytes int64
}

// Since returns what the process used after an earlier snapshot. Its peak memory
// is that of its whole life.
func (s Snapshot) Since(earlier Snapshot) Usage {
	return Usage{User: s.User - earlier.User, System: s.System - earlier.System, PeakMemory: s.PeakMemory,
		MinorFaults: s.MinorFaults - earlier.MinorFaults, MajorFaults: s.MajorFaults - earlier.MajorFaults}
}
