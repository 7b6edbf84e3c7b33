package main

// An example is a case: what to ask whet, and how to measure the fast form.
// Commands run in the example's directory, and $ADDR is a free loopback address.
type example struct {
	name      string
	questions []question
	fix       string // the target of whet fix
	gain      gain
}

// A question is a command, with patterns for the statements that it must make.
type question struct {
	label, command string
	want           []string
}

func ask(command string, want ...string) question { return question{"", command, want} }

func (q question) as(label string) question {
	q.label = label + ": "
	return q
}

func cases() []example {
	const mandelbrot = "--load http://$ADDR/mandelbrot"
	return []example{
		{"words", []question{ask("run .", "`small-io` in readByte", "`heap-escape` in readByte")}, ".", commands("", "-fast")},
		{"rle", []question{ask("run .", "`small-io` in encode", "`small-io` in decode")}, ".", commands("", "-fast")},
		{"havlak", []question{ask("run --findings 0 . -- -rounds 10", "`map-access` in search", "`map-.*` in findLoops", "`gc-pressure`")},
			". -- -rounds 2", commands("", "-fast")},
		{"retained", []question{
			ask("run .", "`allocation` in newSlice"),
			ask("run . -- -leak -count 20000", "`retained-memory` in newSlice").as("with `-leak`"),
		}, ".", commands("", "-fast")},
		{"counter", []question{
			ask("run .", "`lock-contention` in counter.add"),
			ask("bench --cpu 1,2", "slows down"),
		}, ".", commands("", "-fast")},
		{"fib", []question{ask("run --bench .", "`compute` in Slow")}, "--bench .", tagged},
		{"popcnt", []question{
			ask("bench", "`optimised-away`: Discarded", "`depends-on-n`: SizedByN", "`depends-on-n`: SizedByIndex", "`timer-overhead`: StopsTimer"),
			ask("vet .", "`benchsetup` in BenchmarkDrawsRandom"),
		}, "--bench Sound", none},
		{"isogram", []question{ask("bench --budget 1s", "^search grows as n²", "^sort grows", `^map grows as n($|\^1\.0)`, "^array grows", "^search leads map up to", "^search leads sort up to")},
			"--bench Isogram/map/n=256", rivals("Isogram/map/n=256", "Isogram/array/n=256")},
		{"insert", []question{ask("bench --budget 1s", "^slice leads list wherever")},
			"--bench Insert/list/n=1024", rivals("Insert/list/n=1024", "Insert/slice/n=1024")},
		{"concat", []question{ask("bench", "^append")}, "--bench Concat/(plus|sprintf)", rivals("Concat/plus", "Concat/append")},
		{"compiler", []question{ask("explain --tests=false .", "`stack` in sumTo", "`escape` in labelSlow", "`inline` in checkSizes", "`dead-branch` in checkSizes",
			"4 `bounds-check` in decodeSlow", "^`bounds-check` in decodeFast")}, ".", commands("", "-fast")},
		{"mandelbrot", []question{
			ask("run --trace . -- -mode seq", "`serial`").as("seq"),
			ask("run --trace . -- -mode pixel", "`tiny-goroutines`").as("pixel"),
			ask("run --trace . -- -mode row", "no findings").as("row"),
			ask("run --trace . -- -mode unbuffered", "`channel-handoff`").as("unbuffered"),
			ask("run --trace . -- -mode buffered", "no findings").as("buffered"),
		}, ".", commands("-mode seq", "-mode row")},
		{"blur", []question{ask("run --trace .", "`serial` in write")}, ".", commands("", "-fast")},
		{"quicksort", []question{ask("run --trace .", "`tiny-goroutines` in quicksort")}, ".", commands("", "-fast")},
		{"sieve", []question{ask("run --trace .", "`channel-handoff`", "`goroutine-leak` in chain")}, ".", commands("", "-fast")},
		{"fetch", []question{ask("run --trace .", "`io-bound` in matches")}, ".", commands("", "-fast")},
		{"mandelweb", []question{
			ask("run . "+mandelbrot+" --rate 20 -- -addr $ADDR", "^p99", "`compute` in escape").as("light load"),
			ask("run --trace . "+mandelbrot+" -c 50 -- -addr $ADDR", "^p99", "`scheduler-delay`", "cheduler delay").as("overload"),
		}, ". " + mandelbrot + " -- -addr $ADDR", served("run . "+mandelbrot+" -c 8 -- -addr $ADDR", "-fast")},
		{"wordfreq", []question{
			ask("run .", "`allocation` in count", "`gc-pressure`"),
			ask("run --trace .", "`gc-assist`").as("traced"),
		}, "--bench Count$", commands("", "-fast")},
	}
}
