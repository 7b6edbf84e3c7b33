package finding

// A Kind names a cause. The values are part of the JSON output.
type Kind string

// Kinds found in profiles.
const (
	Compute        Kind = "compute"
	SmallIO        Kind = "small-io"
	Syscall        Kind = "syscall"
	MapAccess      Kind = "map-access"
	MapGrowth      Kind = "map-growth"
	SliceGrowth    Kind = "slice-growth"
	HeapEscape     Kind = "heap-escape"
	Allocation     Kind = "allocation"
	StringConcat   Kind = "string-concat"
	Conversion     Kind = "conversion"
	Formatting     Kind = "formatting"
	RegexpCompile  Kind = "regexp-compile"
	Reflection     Kind = "reflection"
	Sorting        Kind = "sorting"
	Cgo            Kind = "cgo"
	GCPressure     Kind = "gc-pressure"
	RetainedMemory Kind = "retained-memory"
	LockContention Kind = "lock-contention"
	ChannelWait    Kind = "channel-wait"
)

// Kinds found only in traces.
const (
	Serial         Kind = "serial"
	TinyGoroutines Kind = "tiny-goroutines"
	ChannelHandoff Kind = "channel-handoff"
	IOBound        Kind = "io-bound"
	SchedulerDelay Kind = "scheduler-delay"
	GCAssist       Kind = "gc-assist"
	LongPause      Kind = "long-pause"
	ThreadGrowth   Kind = "thread-growth"
	Sleep          Kind = "sleep"
	GoroutineLeak  Kind = "goroutine-leak"
)
