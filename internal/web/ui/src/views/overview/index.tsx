import { useAnswer } from "../../api";
import { bytes, count, duration, percent, position, short } from "../../format";
import type { Latency, Report, Trace } from "../../model";
import { Await, Card, Empty, Figures, Legend, Meter, Sheet, Split, Table, type ViewProps, Warnings } from "../../parts/basics";
import { ChangedLines } from "../../parts/difference";
import { Findings } from "../../parts/findings";
import { SourceLink } from "../../parts/profile";
import { stateColours, stateLegend } from "../timeline/colours";
import { Holders } from "./holders";
import { SlowTests } from "./suite";
import { WallClockTime } from "./wallclock";

const shownRows = 20;

function Totals({ report: { totals, trace, gc, exit_status } }: { report: Report }) {
  return (
    <Figures
      list={[
        exit_status !== 0 && ["Exit status", `${exit_status}`],
        totals?.wall_ns ? ["Wall time", duration(totals.wall_ns)] : trace && ["Length", duration(trace.duration_ns)],
        !!totals?.cpu_ns && ["CPU time", duration(totals.cpu_ns)],
        trace && ["Cores in use", trace.parallelism.toFixed(1), `of ${trace.gomaxprocs}`],
        trace && ["Serial", percent(trace.serial_share), `${percent(trace.idle_share)} idle`],
        trace && ["Goroutines", count(trace.goroutines), `${count(trace.peak_goroutines)} at once`],
        !trace && !!totals?.allocations && ["Allocations", count(totals.allocations), bytes(totals.allocated_bytes)],
        !!totals?.peak_memory_bytes && ["Peak memory", bytes(totals.peak_memory_bytes)],
        gc && ["GC cycles", count(gc.cycles), `${percent(gc.cpu_share)} of cores`],
      ]}
    />
  );
}

function TraceDetails({ trace }: { trace: Trace }) {
  const latency = (name: string, l: Latency) => [
    name,
    count(l.count),
    ...[l.total_ns, l.p50_ns, l.p90_ns, l.p99_ns, l.max_ns].map(duration),
  ];
  const named = (kind: string, list: Trace["tasks"]) => list.slice(0, shownRows).map((a) => latency(`${kind}: ${a.name}`, a));
  const more =
    trace.groups.length > shownRows ? `The ${shownRows} groups that ran longest, of ${trace.groups.length}.` : undefined;
  return (
    <>
      <Card title="Where goroutines spent their time" note={more}>
        <Table
          head={["Function", "Started at", ">Count", ">Running", ">Runnable", "Share of their time"]}
          rows={trace.groups.slice(0, shownRows).map((group) => [
            <code title={group.name}>{short(group.name)}</code>,
            <span class="faint">{position(group.file, group.line)}</span>,
            count(group.count),
            duration(group.time_ns.running ?? 0),
            duration(group.time_ns.runnable ?? 0),
            <Split
              parts={Object.entries(stateColours).map(([state, colour]) => {
                const time = group.time_ns[state] ?? 0;
                return [colour, time, `${state}: ${duration(time)}`];
              })}
            />,
          ])}
        />
        <Legend items={stateLegend} />
      </Card>
      <Card title="Latencies">
        <Table
          head={["~Event", ">Count", ">Total", ">p50", ">p90", ">p99", ">Max"]}
          rows={[
            latency("wait for a core", trace.scheduler_delay),
            ...named("pause", trace.pauses),
            ...named("task", trace.tasks),
            ...named("region", trace.regions),
          ]}
        />
      </Card>
    </>
  );
}

function Programs({ list }: { list: NonNullable<Report["programs"]> }) {
  const most = Math.max(...list.map((p) => p.cpu_ns), 1);
  return (
    <Card title="Programs" note="The executables that the kernel sampled.">
      <Table
        head={["Program", ">Processes", "CPU time", "Built with"]}
        rows={list.map((p) => [
          <code>{p.name}</code>,
          p.processes,
          <Meter part={p.cpu_ns / most} colour="library">
            {duration(p.cpu_ns)}
          </Meter>,
          p.go_version ?? <span class="faint">not Go</span>,
        ])}
      />
    </Card>
  );
}

/** What changed since the base, before the run's own findings. */
function Compared(props: ViewProps) {
  const { run, base } = props.place;
  return (
    <Await reply={useAnswer("comparison", { run, base })}>
      {({ differences, scales, warnings }) => (
        <>
          <Warnings list={warnings} />
          {differences.map((d, i) => (
            <ChangedLines
              key={i}
              title={`What changed: ${[d.benchmark, d.profile !== d.type && d.profile, d.type].filter(Boolean).join(" ")}`}
              of={d}
              scale={scales[i] ?? { base: "", size: 1 }}
              linked={(line, text) => (
                <SourceLink
                  {...props}
                  to={{ profile: d.profile, type: d.type, fn: line.function, line: line.in_base ? "" : line.line }}
                >
                  {text}
                </SourceLink>
              )}
            />
          ))}
          <p class="faint">
            One recording of each cannot tell slower code from a busier machine. whet prove and whet bench --base can.
          </p>
          <h2>What costs now</h2>
        </>
      )}
    </Await>
  );
}

export function Overview({ session, place }: ViewProps) {
  return (
    <Await reply={useAnswer("report", { run: place.run })}>
      {(report) => (
        <Sheet session={session}>
          <Totals report={report} />
          {place.base ? <Compared session={session} place={place} /> : <Warnings list={report.warnings} />}
          {report.findings.length === 0 && !report.snapshot && !report.wall_clock ? (
            <div class="card">
              <Empty title="No findings">
                {report.verdict ?? "Nothing in this recording stands out. The other views show all of it."}
              </Empty>
            </div>
          ) : (
            report.verdict && <p class="lead">{report.verdict}</p>
          )}
          <Findings list={report.findings} evidence={report.evidence} />
          {report.wall_clock && <WallClockTime of={report.wall_clock} />}
          {report.suite && <SlowTests suite={report.suite} />}
          <Holders report={report} />
          {!!report.programs?.length && <Programs list={report.programs} />}
          {report.trace && <TraceDetails trace={report.trace} />}
          <p class="faint">
            {report.basis} {report.omitted > 0 && `whet report --findings 0 lists ${report.omitted} more.`}
          </p>
        </Sheet>
      )}
    </Await>
  );
}
