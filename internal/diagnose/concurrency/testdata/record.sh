#!/bin/bash
# Records the traces that this package's tests diagnose. Run it on a quiet Linux
# machine after changing a scenario or a case, since the tests read their lines.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
spinners=()
trap 'kill "${spinners[@]}" 2>/dev/null; rm -rf "$work"' EXIT
export GOMAXPROCS=2 WHET_HOME=$work/home
repo=../../../..
go build -trimpath -o "$work/scenarios" ./scenarios
go build -o "$work/whet" $repo/cmd/whet
rm -rf cases quiet-machine busy-machine
mkdir cases quiet-machine busy-machine

example() { # RECORDING EXAMPLE ARGS...
	"$work/whet" run --trace -trimpath "$repo/examples/$2" -- "${@:3}" >/dev/null 2>&1
	gzip -9n <"$(find "$WHET_HOME" -name trace.out)" >"cases/$1.trace.gz"
	rm -rf "$WHET_HOME"
}
for mode in seq row buffered; do example mandelbrot-$mode mandelbrot -mode $mode -size 512; done
for mode in pixel unbuffered; do example mandelbrot-$mode mandelbrot -mode $mode -size 100; done
example blur blur -size 1500
example blur-fast blur -size 1500 -fast
example quicksort quicksort -n 15000
example quicksort-fast quicksort -fast
example sieve sieve -n 150
example fetch fetch -n 10
example fetch-fast fetch -n 10 -fast

scenario() { # DIRECTORY NAME FLAGS...
	"$work/scenarios" "${@:3}" "$2" "$work/trace"
	gzip -9n <"$work/trace" >"$1/$2.trace.gz"
}
for name in $("$work/scenarios"); do scenario quiet-machine "$name" -cpu; done

# The hard case: other processes on every core, and no CPU samples to show it.
for _ in $(seq $(($(nproc) * 3 / 2))); do
	while :; do :; done &
	spinners+=($!)
done
for name in $("$work/scenarios" | grep -E '^(healthy|serial|io-bound|goroutine-leak)|compute|select|results'); do
	scenario busy-machine "$name"
done
