import { useAnswer, useResult } from "../api";
import { count, duration, percent, plural } from "../format";
import { Await, Badge, Card, Figures, Meter, Sheet, Table, type ViewProps, Warnings } from "../parts/basics";
import { Chart } from "../parts/chart";
import type { Load } from "../results";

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

function Failures({ series }: { series: NonNullable<Load["series"]> }) {
  return (
    <Card
      title="Failures over time"
      note="Of the requests that fell due at each time: errors, unsent requests, and statuses from 400."
    >
      <Chart
        x={{ label: "Time", format: duration, values: series.map((p) => p.start_ns) }}
        y={{ label: "Failed", format: percent, max: 1 }}
        series={[
          {
            label: "Failed",
            colour: "series-1",
            shape: "bars",
            values: series.map((p) => (p.requests ? p.failed / p.requests : null)),
          },
        ]}
        height={160}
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
          head={["~Percentile", "Latency", ">Service time"]}
          rows={quantiles.map(([name, key]) => [
            name,
            <Meter part={load.latency_ns[key] / (load.latency_ns.max || 1)} colour="library">
              {duration(load.latency_ns[key])}
            </Meter>,
            load.service_ns.count > 0 && duration(load.service_ns[key]),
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
              ["Requests sent", count(load.requests), `in ${duration(load.duration_ns)}`],
              load.unsent > 0 && ["Unsent", count(load.unsent)],
              [
                "Rate",
                `${count(load.rate)}/s`,
                load.scheduled_rate ? `of ${count(load.scheduled_rate)}/s due` : plural(load.connections, "connection"),
              ],
              ["Failed", count(load.failed), `${percent(load.error_rate)} of those due`],
              load.latency_ns.count > 0 && ["p50", duration(load.latency_ns.p50)],
              load.latency_ns.count > 0 && ["p99", duration(load.latency_ns.p99)],
              load.latency_ns.count > 0 && ["Slowest", duration(load.latency_ns.max)],
            ]}
          />
          <Warnings list={load.warnings} />
          {load.series && load.series.length > 1 && load.latency_ns.count > 0 && <OverTime {...props} series={load.series} />}
          {load.series && load.series.length > 1 && load.failed > 0 && <Failures series={load.series} />}
          {load.latency_ns.count > 0 && <Distribution load={load} />}
          {load.checks && (
            <Card title="Limits">
              <Table
                head={["~Figure", ">Limit", ">Measured", "~Result"]}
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
                head={["Due", ">Sent", ">p99", ">Failed", "~Result"]}
                rows={load.ramp.steps.map((s) => [
                  `${count(s.scheduled_rate)}/s`,
                  `${count(s.rate)}/s`,
                  s.p99_ns > 0 && duration(s.p99_ns),
                  percent(s.error_rate),
                  verdict(s.passed),
                ])}
              />
            </Card>
          )}
          <Card title="Responses">
            <Table
              head={["Outcome", ">Requests", "~Example"]}
              rows={[
                ...(load.statuses ?? []).map((s) => [
                  s.status >= 400 ? <Badge tone="worse">status {s.status}</Badge> : `status ${s.status}`,
                  s.count,
                  "",
                ]),
                ...(load.error_kinds ?? []).map((e) => [<Badge tone="worse">{e.kind}</Badge>, e.count, e.example]),
                ...(load.unsent > 0
                  ? [[<Badge tone="worse">unsent</Badge>, load.unsent, "They fell due, but no connection came free."]]
                  : []),
              ]}
            />
          </Card>
        </Sheet>
      )}
    </Await>
  );
}
