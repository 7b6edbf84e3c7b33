import { useAnswer } from "../api";
import { count, duration, percent, plural } from "../format";
import { Await, Badge, Card, Figures, Meter, Sheet, Table, type ViewProps, Warnings } from "../parts/basics";
import { Chart } from "../parts/chart";
import { type Load, useResult } from "../results";

const quantiles = [
  ["min", "min"],
  ["p50", "p50"],
  ["p90", "p90"],
  ["p99", "p99"],
  ["p99.9", "p999"],
  ["max", "max"],
] as const;

const verdict = (passed: boolean) => <Badge tone={passed ? "better" : "worse"}>{passed ? "kept" : "broken"}</Badge>;

function OverTime({ session, place, series }: ViewProps & { series: NonNullable<Load["series"]> }) {
  const traced = session.views.includes("timeline") ? { run: place.run } : undefined;
  const cycles = useAnswer("cycles", traced).data;
  const tail = useAnswer("report", traced).data?.tail;
  const line = (label: string, colour: string, key: "p50_ns" | "p99_ns" | "max_ns") => ({
    label,
    colour,
    values: series.map((p) => p[key] || null),
  });
  return (
    <Card
      title="Latency over time"
      note={
        traced
          ? `The bands are the server's collections, while it was traced. ${tail?.verdict ?? ""}`
          : "Record the server with --trace to have its collections marked here."
      }
    >
      <Chart
        x={{ label: "Time", format: duration, values: series.map((p) => p.start_ns) }}
        y={{ label: "Latency", format: duration }}
        series={[
          { ...line("max", "series-4", "max_ns"), shape: "dots" },
          line("p99", "series-1", "p99_ns"),
          line("p50", "series-0", "p50_ns"),
        ]}
        shaded={cycles}
        height={240}
      />
    </Card>
  );
}

function Distribution({ load }: { load: Load }) {
  const buckets = load.histogram ?? [];
  const most = Math.max(...buckets.map((b) => b.share));
  return (
    <div class="pair">
      <Card title="Percentiles" note="Latency counts from when a request was due, and service time from when it was sent.">
        <Table
          head={["", "Latency", ">Service time"]}
          rows={quantiles.map(([name, key]) => [
            name,
            <Meter part={load.latency_ns[key] / (load.latency_ns.max || 1)} colour="library">
              {duration(load.latency_ns[key])}
            </Meter>,
            duration(load.service_ns[key]),
          ])}
        />
      </Card>
      {buckets.length > 0 && (
        <Card title="Distribution of latency">
          <Table
            head={["Up to", "Share", ">Requests"]}
            rows={buckets.map((b) => [
              duration(b.high_ns),
              <Meter part={b.share / (most || 1)} colour="library">
                {percent(b.share)}
              </Meter>,
              b.count,
            ])}
          />
        </Card>
      )}
    </div>
  );
}

export function LoadView(props: ViewProps) {
  return (
    <Await reply={useResult("load", props.place.run)}>
      {(load) => (
        <Sheet session={props.session}>
          <Figures
            list={[
              ["Requests", count(load.requests), `in ${duration(load.duration_ns)}`],
              [
                "Rate",
                `${count(load.rate)}/s`,
                load.scheduled_rate ? `of ${count(load.scheduled_rate)}/s due` : plural(load.connections, "connection"),
              ],
              ["Failed", count(load.failed), percent(load.error_rate)],
              ["p50", duration(load.latency_ns.p50)],
              ["p99", duration(load.latency_ns.p99)],
              ["Slowest", duration(load.latency_ns.max)],
            ]}
          />
          <Warnings list={load.warnings} />
          {load.series && load.series.length > 1 && <OverTime {...props} series={load.series} />}
          <Distribution load={load} />
          {load.checks && (
            <Card title="Limits">
              <Table
                head={["", ">Limit", ">Measured", ""]}
                rows={load.checks.map((c) => [c.name, c.limit, c.measured, verdict(c.passed)])}
              />
            </Card>
          )}
          {load.ramp && (
            <Card
              title={
                load.ramp.rate
                  ? `The highest rate that keeps the limits is ${count(load.ramp.rate)}/s`
                  : "No rate keeps the limits"
              }
            >
              <Table
                head={["Due", ">Sent", ">p99", ">Failed", ""]}
                rows={load.ramp.steps.map((s) => [
                  `${count(s.scheduled_rate)}/s`,
                  `${count(s.rate)}/s`,
                  duration(s.p99_ns),
                  percent(s.error_rate),
                  verdict(s.passed),
                ])}
              />
            </Card>
          )}
          <Card title="Responses">
            <Table
              head={["Outcome", ">Requests", ""]}
              rows={[
                ...(load.statuses ?? []).map((s) => [`status ${s.status}`, s.count, ""]),
                ...(load.error_kinds ?? []).map((e) => [<Badge tone="worse">{e.kind}</Badge>, e.count, e.example]),
              ]}
            />
          </Card>
        </Sheet>
      )}
    </Await>
  );
}
