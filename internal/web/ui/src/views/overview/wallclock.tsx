import { duration, percent, plural, position } from "../../format";
import type { Activity, WallClock, WallLine } from "../../model";
import { Card, Legend, Split, Swatch, Table } from "../../parts/basics";

// A line has a row from leastShare of the time on.
const [shownRows, leastShare] = [15, 0.01];

/** Each state's name and colour. Those that the timeline draws alike differ here, where each has a part of one bar. */
const states: Record<string, [name: string, colour: string]> = {
  running: ["running", "running"],
  core: ["waiting for a core", "runnable"],
  gc: ["garbage collection", "collector"],
  lock: ["lock", "pause"],
  channel: ["channel", "group-4"],
  network: ["network", "series-2"],
  file: ["file", "outside"],
  process: ["child process", "group-3"],
  syscall: ["system call", "activity"],
  sleep: ["sleep", "other"],
};
const stateOf = (state: string) => states[state] ?? [state, "other"];

/** The parts of a bar, one for each state that has any of a cost. */
function byState<T extends Activity>(lines: T[], cost: (line: T) => number) {
  return Object.entries(states).flatMap(([state, [name, colour]]): [string, number, string][] => {
    const time = lines.reduce((sum, line) => sum + (line.state === state ? cost(line) : 0), 0);
    return time > 0 ? [[colour, time, `${name} ${duration(time)}`]] : [];
  });
}

const cells = (at: Activity, behind?: boolean) => [
  <span class={behind ? "state behind" : "state"}>
    <Swatch colour={stateOf(at.state)[1]} />
    {stateOf(at.state)[0]}
  </span>,
  <span title={at.file}>
    {at.file && <code>{position(at.file, at.line)}</code>} {at.function} {at.callee && <span class="faint">in {at.callee}</span>}
  </span>,
];

function Slowest({ tail }: { tail: NonNullable<WallClock["tail"]> }) {
  const lines = tail.lines.filter((l) => l.slow_ns >= tail.slow_ns / 20 || l.median_ns >= tail.median_ns / 4).slice(0, shownRows);
  const time = (ns: number) => (ns ? duration(ns) : "");
  return (
    <Card
      title="The slowest 1%"
      note={`${plural(tail.requests, "request")} of ${duration(tail.slow_ns)} on average, against ${duration(tail.median_ns)} at the median.`}
    >
      <div class="bars">
        <span>Slowest</span>
        <Split parts={byState(tail.lines, (l) => l.slow_ns)} />
        <span>Median</span>
        <Split parts={[...byState(tail.lines, (l) => l.median_ns), ["inset", tail.slow_ns - tail.median_ns, ""]]} />
      </div>
      <Table
        head={[">Slowest", ">Median", "State", "Line"]}
        rows={lines.map((l) => [time(l.slow_ns), time(l.median_ns), ...cells(l)])}
      />
    </Card>
  );
}

/** Where elapsed time goes, along the path that somebody waits for. */
export function WallClockTime({ of }: { of: WallClock }) {
  const each = of.requests || 1;
  const [title, note] = {
    requests: ["Where a request's time goes", `${duration(of.total_ns / each)} on average, over ${plural(each, "request")}.`],
    main: ["Where the time goes", `${duration(of.total_ns)} elapsed.`],
    goroutines: [
      "Where the goroutines' time goes",
      `${duration(of.total_ns)} together, in ${duration(of.traced_ns)}. Idle ones are left out.`,
    ],
  }[of.view] as [string, string];
  const parts = byState(of.lines, (line) => line.time_ns / each);
  const row = (line: WallLine, behind?: boolean) => [percent(line.share), duration(line.time_ns / each), ...cells(line, behind)];
  const rows = of.lines
    .filter((line) => line.share >= leastShare)
    .slice(0, shownRows)
    .flatMap((line) => [
      row(line),
      ...(line.behind ?? []).filter((b) => b.share >= Math.max(leastShare, line.share / 10)).map((b) => row(b, true)),
    ]);
  return (
    <>
      <Card title={title} note={note}>
        <Split parts={parts} />
        <Legend
          items={parts.filter(([, time]) => time * each >= leastShare * of.total_ns).map(([colour, , label]) => [colour, label])}
        />
        <Table head={[">Share", ">Time", "State", "Line"]} rows={rows} />
        {of.lines.some((line) => line.behind) && (
          <p class="faint">A row marked └ is what the lock's holder, or the channel's other end, was doing meanwhile.</p>
        )}
      </Card>
      {of.tail && <Slowest tail={of.tail} />}
    </>
  );
}
