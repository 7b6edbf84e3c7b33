//go:build go1.21

package protocol

// A Kind says what a record of the journal holds.
//
// A record is its kind, a count of numbers, the numbers, a count of texts, and
// each text after its length. All but the texts are unsigned varints. The agent
// can write this without allocating, and a sudden death spoils only the last
// record. Times are nanoseconds on the runtime's monotonic clock.
type Kind uint64

// The kinds, each with its numbers and then its texts.
const (
	// Begin: the time, the Unix time, the CPU sampling period, 1 if only public
	// interfaces are used, and the bytes, objects and collections that the agent
	// took in starting. Texts: the names of the metrics in each State.
	Begin Kind = iota + 1

	// State: the time, the calls and bytes of the agent's own reads and then of
	// its writes, and each metric as the bits of a float64. Texts: Linux's
	// /proc/self/status and /proc/self/io.
	State

	// Pauses: for each filled bucket of the collector's pauses, its bounds as the
	// bits of float64s, and its count.
	Pauses

	// End: nothing. The program is ending, and its profiles are written.
	End

	// Symbol: a return address, the address of its function's entry, 1 if the
	// call there was inlined, its line, and its function's first line. Texts: the
	// function and the file.
	Symbol

	// Callers: a slot, and the return addresses that it stands for from now on.
	Callers

	// Labels: a slot above 0. Text: the pprof labels that it stands for from now
	// on, as in {"key":"value", "key":"value"}.
	Labels

	// Sample: the time, a count, the innermost address, the slot of its Callers,
	// and the slot of its Labels or 0.
	Sample

	// HeapStack: the return addresses of a sample of the heap profile. That profile
	// gives each function one file, which is not true of every function.
	HeapStack

	// Lost: a count of samples for which the runtime had no room.
	Lost

	// Taken: nothing. The program has switched CPU sampling off.
	Taken

	// Stretch: two times between which a benchmark's timer ran.
	Stretch

	// Reset: nothing. The stretches since the last Result do not count.
	Reset

	// Result: a benchmark's iterations, or 0 if it did not finish, and the time
	// that its timer showed.
	Result

	// TimedAllocations: for each sample of the heap profile, from the last to the
	// first, how many of its sampled objects the next Result's timer counted.
	TimedAllocations

	// Goroutines: the time, how many the program has, and 1 if they were just dumped.
	Goroutines

	// Tracing: the bytes of the heap that the tracer holds from now on.
	Tracing
)
