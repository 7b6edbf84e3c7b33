import type { Answers } from "../answers";
import { useAnswer } from "../api";
import { bytes, count, duration, percent, plural } from "../format";
import type { Collector as Summary } from "../model";
import { Await, Card, Empty, Figures, Legend, Meter, Sheet, Split, Table, type ViewProps, Warnings } from "../parts/basics";
import { Chart, type Series } from "../parts/chart";

function Heap({ gc }: { gc: Summary }) {
  const { course, limit_bytes: limit } = gc;
  const series: Series[] = [{ label: "Live heap", colour: "series-0", shape: "area", values: course.map((p) => p.live_bytes) }];
  if (course.some((p) => p.goal_bytes))
    series.push({ label: "Goal", colour: "series-1", shape: "dashed", values: course.map((p) => p.goal_bytes || null) });
  if (limit) series.push({ label: "Limit", colour: "series-3", values: course.map(() => limit) });
  return (
    <Card title="Heap against goal" note="What was live after each collection, and the size at which the next is due.">
      <Chart
        x={{ label: "Time", format: duration, values: course.map((p) => p.at_ns) }}
        y={{ label: "Heap", format: bytes, binary: true }}
        series={series}
      />
    </Card>
  );
}

function Pauses({ gc: { pauses }, course }: { gc: Summary; course: Answers["pauses"] }) {
  const quantiles = { p50: pauses.p50_ns, p99: pauses.p99_ns, max: pauses.max_ns };
  const other = Math.max(0, ...course.map((p) => p.other));
  const notes = [
    `The collector stopped the world ${plural(pauses.count, "time")}, for ${duration(pauses.total_ns)} in all.`,
    other > 0 && `Other calls, such as runtime.Stack, stopped it for up to ${duration(other)}; the Overview names them.`,
  ];
  return (
    <Card title="Pauses" note={notes.filter(Boolean).join(" ")}>
      {course.length > 1 ? (
        <Chart
          x={{ label: "Time", format: duration, values: course.map((p) => p.start) }}
          y={{ label: "Longest pause", format: duration }}
          series={[
            ...(other > 0
              ? [{ label: "Other", colour: "series-1", shape: "bars" as const, values: course.map((p) => p.other || null) }]
              : []),
            { label: "Collector", colour: "series-3", shape: "bars", values: course.map((p) => p.collector || null) },
          ]}
        />
      ) : (
        <Table
          head={["Quantile", "Length"]}
          rows={Object.entries(quantiles).map(([name, length]) => [
            name,
            <Meter part={length / pauses.max_ns} colour="library">
              {duration(length)}
            </Meter>,
          ])}
        />
      )}
    </Card>
  );
}

function Utilisation({ points }: { points: Summary["mutator_utilisation"] }) {
  if (points.length === 0)
    return <Card title="Mutator utilisation" note="This needs an execution trace. Record one with whet run --trace." />;
  const windows = points.map((p) => p.window_ns);
  return (
    <Card title="Mutator utilisation" note="The least share of the cores left to the program in any window of each length.">
      <Chart
        x={{ label: "Window", format: duration, log: true, values: windows, ticks: windows }}
        y={{ label: "Utilisation", format: percent, max: 1 }}
        series={[{ label: "At worst", colour: "series-2", shape: "marked", values: points.map((p) => p.minimum) }]}
      />
    </Card>
  );
}

function Memory({ memory }: { memory: NonNullable<Summary["memory"]> }) {
  const sizes = {
    "live heap": memory.live_bytes,
    "GC headroom": memory.headroom_bytes,
    stacks: memory.stacks_bytes,
    runtime: memory.runtime_bytes,
    [memory.resident ? "code and other" : "globals"]: memory.other_bytes,
  };
  const parts = Object.entries(sizes)
    .map(([name, size], i): [string, number, string] => [`series-${i}`, size, `${name} ${bytes(size)}`])
    .filter(([, size]) => size > 0);
  return (
    <Card title={`Memory at the peak: ${bytes(memory.total_bytes)}`}>
      <Split parts={parts} />
      <Legend items={parts.map(([colour, , label]) => [colour, label])} />
    </Card>
  );
}

export function Collector({ session, place }: ViewProps) {
  const course = useAnswer("pauses", { run: place.run }).data ?? [];
  return (
    <Await reply={useAnswer("report", { run: place.run })}>
      {({ gc }) =>
        !gc ? (
          <Empty title="Nothing about the collector">Record with whet run, or open a trace or a gctrace log.</Empty>
        ) : (
          <Sheet session={session}>
            <Figures
              list={[
                ["Cycles", count(gc.cycles), gc.forced ? `${count(gc.forced)} forced` : `in ${duration(gc.duration_ns)}`],
                ["Share of the cores", percent(gc.cpu_share), `${percent(gc.assist_share)} assists`],
                ["Longest GC pause", duration(gc.pauses.max_ns), `p99 ${duration(gc.pauses.p99_ns)}`],
                ["Allocated", bytes(gc.allocated_bytes), `${bytes(gc.allocated_bytes_per_second)}/s`],
                ["Most live heap", bytes(gc.peak_live_bytes)],
              ]}
            />
            <Warnings
              list={[
                ...(gc.growing ? [{ kind: "growing", message: "The live heap is still growing at the end." }] : []),
                ...(gc.thrashing ? [{ kind: "thrashing", message: "The collector is thrashing." }] : []),
              ]}
            />
            {gc.cycles === 0 && (
              <Card title="No collections" note="The heap never reached its goal, so the collector cost nothing." />
            )}
            {gc.course.length > 1 && <Heap gc={gc} />}
            {gc.cycles > 0 && (
              <div class="pair">
                <Pauses gc={gc} course={course} />
                <Utilisation points={gc.mutator_utilisation} />
              </div>
            )}
            {gc.memory && <Memory memory={gc.memory} />}
            {!!gc.processes?.length && (
              <Card title="Processes" note="The heap above is that of the largest.">
                <Table
                  head={["Process", ">Length", ">Cycles", ">Cores", ">Longest pause", ">Most live"]}
                  rows={gc.processes.map((p, i) => [
                    `${i + 1} ${p.source ?? ""}`,
                    duration(p.duration_ns),
                    count(p.cycles),
                    percent(p.cpu_share),
                    duration(p.pauses.max_ns),
                    bytes(p.peak_live_bytes),
                  ])}
                />
              </Card>
            )}
          </Sheet>
        )
      }
    </Await>
  );
}
