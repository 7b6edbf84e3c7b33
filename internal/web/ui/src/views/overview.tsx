import { useAnswer } from "../api";
import { bytes, count, duration, percent, position, short } from "../format";
import type { Latency, Report, Trace } from "../model";
import { Await, Card, Empty, Figures, Legend, Sheet, Split, Table, type ViewProps, Warnings } from "../parts/basics";
import { Findings } from "../parts/findings";
import { stateColours, stateLegend } from "./timeline/colours";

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
          head={["", ">Count", ">Total", ">p50", ">p90", ">p99", ">Max"]}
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

export function Overview({ session, place }: ViewProps) {
  return (
    <Await reply={useAnswer("report", { run: place.run })}>
      {(report) => (
        <Sheet session={session}>
          <Totals report={report} />
          <Warnings list={report.warnings} />
          {report.findings.length === 0 ? (
            <div class="card">
              <Empty title="No findings">
                {report.verdict ?? "Nothing in this recording stands out. The other views show all of it."}
              </Empty>
            </div>
          ) : (
            report.verdict && <p class="lead">{report.verdict}</p>
          )}
          <Findings list={report.findings} evidence={report.evidence} run={place.run} />
          {report.trace && <TraceDetails trace={report.trace} />}
          <p class="faint">
            {report.basis} {report.omitted > 0 && `whet report --findings 0 lists ${report.omitted} more.`}
          </p>
        </Sheet>
      )}
    </Await>
  );
}
