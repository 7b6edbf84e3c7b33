import { useAnswer, useResult } from "../api";
import { count, date, duration, interval, metric, percent, plural, signed, unitName } from "../format";
import {
  Await,
  Badge,
  Card,
  Choice,
  Empty,
  Meter,
  Search,
  Sheet,
  Table,
  Verdict,
  type ViewProps,
  Warnings,
} from "../parts/basics";
import { Interval, reach } from "../parts/change";
import { Chart } from "../parts/chart";
import { OriginLines } from "../parts/difference";
import { amend, link } from "../place";
import type { Benchmark, Benchmarks, Change, Metric, Regression, Sample } from "../results";

const shownRows = 300;
const seriesColours = 5;

const keyOf = (b: Benchmark) => `${b.package} ${b.name}`;
const titleOf = (name: string) => name.replace(/^Benchmark(?=.)/, "");
const metricOf = (b: { metrics: Metric[] | null }, unit: string) => b.metrics?.find((m) => m.unit === unit);
const colourOf = (i: number) => `series-${i % seriesColours}`;
const whole = (n: number) => (Number.isInteger(n) ? `${n}` : "");

function Changes({ report, list, unit, chosen }: { report: Benchmarks; list: Benchmark[]; unit: string; chosen?: Benchmark }) {
  const metrics = list.map((b) => metricOf(b, unit));
  const labels = [...new Set(metrics.flatMap((m) => m?.samples.map((s) => s.label) ?? []))];
  if (report.base) labels.sort(); // base, then head, even if the first row is new
  // A geomean is of the whole suite, so it would mislead under only some of the rows.
  const complete = list.length === report.benchmarks?.filter((b) => b.failures || metricOf(b, unit)).length;
  const geomeans = complete && list.length > 1 ? (report.geomeans?.filter((g) => g.unit === unit) ?? []) : [];
  const compared = metrics.some((m) => m?.change);
  const scale = reach(metrics.map((m) => m?.change));
  const largest = Math.max(...metrics.map((m) => m?.samples[0]?.median ?? 0));
  const severalPackages = list.some((b) => b.package !== list[0]?.package);
  const range = (s?: Sample) =>
    s && s.low !== null && s.high !== null ? `${metric(unit, s.low)} to ${metric(unit, s.high)}` : "too few samples";
  const change = (c?: Change) =>
    c
      ? [
          <Interval change={c} scale={scale} />,
          <b class={c.verdict}>{signed(c.percent)}</b>,
          <span class="faint">{interval(c)}</span>,
          <Badge tone={c.verdict}>{c.verdict}</Badge>,
        ]
      : ["", "", "", ""];
  const rows = list.map((b, i) => {
    const samples = metrics[i]?.samples;
    const median = (label: string) => samples?.flatMap((s) => (s.label === label ? (s.paired ?? s.median) : []))[0];
    const name = (
      <>
        <a href={link({ bench: keyOf(b) })} aria-current={b === chosen}>
          {titleOf(b.name)}
        </a>{" "}
        {severalPackages && <small>{b.package}</small>}
        {labels.length > 1 && samples?.length === 1 && !b.failures && <Badge tone="doubtful">only in {samples[0]?.label}</Badge>}
        {b.failures?.map((failure) => (
          <span key={failure.label} title={failure.message}>
            <Badge tone="worse">{failure.label} failed</Badge>
          </span>
        ))}
      </>
    );
    const figures = labels.map(median).map((value) => (value === undefined ? "" : metric(unit, value)));
    const size = (
      <Meter part={(samples?.[0]?.median ?? 0) / (largest || 1)} colour="library">
        {"\u00a0"}
      </Meter>
    );
    return [
      name,
      ...figures,
      ...(compared ? change(metrics[i]?.change) : [size, <span class="faint">{range(samples?.[0])}</span>]),
    ];
  });
  return (
    <Table
      head={[
        "Benchmark",
        ...labels.map((label) => (labels.length > 1 ? `>${label}` : ">Median")),
        ...(compared ? ["~Plot", ">Change", "Interval", "Verdict"] : ["~Plot", "Interval"]),
      ]}
      rows={[
        ...rows,
        ...geomeans.map((g) => [
          <b>geomean {severalPackages && <small>{g.package}</small>}</b>,
          ...labels.map(() => ""),
          ...change(g.change),
        ]),
      ]}
    />
  );
}

function Samples({ name, of, paired }: { name: string; of: Metric; paired: boolean }) {
  const rounds = Math.max(...of.samples.map((s) => s.values?.length ?? 0));
  if (rounds === 0) return null;
  const values = Array.from({ length: rounds }, (_, i) => i + 1);
  return (
    <Card
      title={`Samples of ${name}`}
      note={
        paired && of.samples.length > 1
          ? "Those above each other are a pair, measured close in time."
          : "In the order in which they were measured."
      }
    >
      <Chart
        x={{ label: "Sample", format: whole, values }}
        y={{ label: unitName(of.unit), format: (v) => metric(of.unit, v), floating: true }}
        series={of.samples.map((s, i) => ({
          label: s.label,
          colour: colourOf(i),
          shape: "marked",
          values: values.map((_, n) => s.values?.[n] ?? null),
        }))}
      />
    </Card>
  );
}

function History({ benchmark, unit, run }: { benchmark: Benchmark; unit: string; run?: string }) {
  const { data = [] } = useAnswer("history", { run, package: benchmark.package, name: benchmark.name });
  // A run's own figure is its head's. One whose head failed has only the base's, and so no point.
  const past = data.flatMap(
    (entry) =>
      metricOf(entry, unit)
        ?.samples.filter((s) => s.label === "head")
        .map((sample) => ({ ...entry, sample })) ?? [],
  );
  const title = `History of ${titleOf(benchmark.name)}`;
  if (past.length < 2)
    return <Card title={title} note="A history needs two stored runs of whet bench that have this benchmark." />;
  const describe = (i: number) => `${date(past[i]?.created ?? "")} ${past[i]?.revision.slice(0, 8)}`;
  return (
    <Card title={title} note={`${plural(past.length, "stored run")}. They are not paired, so the machine's drift shows too.`}>
      <Chart
        x={{
          label: "Run",
          format: (i) => past[i]?.revision.slice(0, 7) || whole(i + 1),
          describe,
          values: past.map((_, i) => i),
        }}
        y={{ label: unitName(unit), format: (v) => metric(unit, v) }}
        series={[
          { label: "Median", colour: "series-0", shape: "marked", values: past.map((p) => p.sample.median) },
          { label: "Low", colour: "series-4", shape: "dashed", values: past.map((p) => p.sample.low) },
          { label: "High", colour: "series-4", shape: "dashed", values: past.map((p) => p.sample.high) },
        ]}
      />
    </Card>
  );
}

const distinct = (values: number[]) => [...new Set(values)].sort((a, b) => a - b);

/** Divides a list into as many as one chart can tell apart. */
const batches = <T,>(list: T[]) => list.flatMap((_, i) => (i % seriesColours === 0 ? [list.slice(i, i + seriesColours)] : []));

function Curves({ report }: { report: Benchmarks }) {
  const crossings = report.rivalries?.flatMap(
    (r) => r.crossings?.map((size) => `${titleOf(r.first)} and ${titleOf(r.second)} cross near ${count(size)}.`) ?? [],
  );
  return (
    <>
      {batches(report.growth ?? []).map((families, n) => {
        const sizes = distinct(families.flatMap((g) => g.sizes));
        return (
          <Card key={n} title="Growth with size" note={(n === 0 && crossings?.join(" ")) || "Both axes are logarithmic."}>
            <Chart
              x={{ label: "Size", format: count, log: true, values: sizes, ticks: sizes }}
              y={{ label: "Time", format: duration, log: true }}
              series={families.map((g, i) => ({
                label: `${titleOf(g.name)}${g.order ? `, O(${g.order})` : ""}`,
                colour: colourOf(i),
                shape: "marked",
                values: sizes.map((size) => g.times_ns[g.sizes.indexOf(size)] ?? null),
              }))}
            />
          </Card>
        );
      })}
      {batches(report.scaling ?? [])
        .slice(0, 6)
        .map((list, n) => {
          const procs = distinct(list.flatMap((s) => s.procs));
          return (
            <Card key={n} title="Speed-up with cores" note="The serial shares are by Amdahl's law.">
              <Chart
                x={{ label: "Cores", format: whole, values: procs, ticks: procs }}
                y={{ label: "Speed-up", format: (v) => `${v.toFixed(1)}×` }}
                series={[
                  ...list.map((s, i) => ({
                    label: `${titleOf(s.name)}, ${s.negative ? "slower" : `${percent(s.serial_share)} serial`}`,
                    colour: colourOf(i),
                    shape: "marked" as const,
                    values: procs.map((p) => s.speedups[s.procs.indexOf(p)] ?? null),
                  })),
                  { label: "Ideal", colour: "faint", shape: "dashed", values: procs.map((p) => p / (procs[0] ?? 1)) },
                ]}
              />
            </Card>
          );
        })}
    </>
  );
}

function Gate({ report: { gate, incomplete } }: { report: Benchmarks }) {
  if (!gate) return null;
  const limit = `more than ${gate.limit_percent}% worse`;
  const listed = (list: Regression[]) =>
    list.map(({ name, unit, change }, i) => (
      <p key={i} class="faint">
        {titleOf(name)}: {unitName(unit)} {signed(change.percent)} ({interval(change)})
      </p>
    ));
  if (gate.regressions?.length) {
    return (
      <Verdict tone="worse" title="Gate failed" summary={`These are ${limit}.`}>
        {listed(gate.regressions)}
      </Verdict>
    );
  }
  if (gate.undecided?.length) {
    return (
      <Verdict
        tone="doubtful"
        title="Gate not passed"
        summary={`These seem ${limit}, but are too uncertain to prove it. Measure for longer.`}
      >
        {listed(gate.undecided)}
      </Verdict>
    );
  }
  if (incomplete) return <Verdict tone="doubtful" title="Gate not passed" summary="Some results are missing." />;
  const summary =
    gate.unsure > 0 ? `Nothing is shown to be ${limit}, though ${plural(gate.unsure, "time")} could be.` : `Nothing is ${limit}.`;
  return <Verdict tone="better" title="Gate passed" summary={summary} />;
}

export function BenchmarksView({ session, place }: ViewProps) {
  return (
    <Await reply={useResult("benchmarks", place.run)}>
      {(report) => {
        const all = report.benchmarks ?? [];
        const units = [...new Set(all.flatMap((b) => b.metrics?.map((m) => m.unit) ?? []))];
        const unit = units.find((u) => u === place.unit) ?? units[0] ?? "";
        const list = all.filter(
          (b) =>
            (b.failures || metricOf(b, unit)) &&
            keyOf(b)
              .toLowerCase()
              .includes(place.q?.toLowerCase() ?? ""),
        );
        const chosen = list.find((b) => keyOf(b) === place.bench) ?? list[0];
        const figures = chosen && metricOf(chosen, unit);
        return (
          <Sheet session={session}>
            <Gate report={report} />
            <Warnings list={report.warnings} />
            <Card
              title={report.base ? `Against ${report.base}` : "Benchmarks"}
              note={
                report.base &&
                `“Same” means shown to be within ${report.margin_percent}%. Choose a benchmark for its samples and history.`
              }
            >
              <div class="actions">
                <Choice
                  label="Unit"
                  options={Object.fromEntries(units.map((u) => [u, unitName(u)]))}
                  value={unit}
                  onPick={(picked) => amend({ unit: picked })}
                />
                <Search place={place} of="benchmarks" />
                {list.length > shownRows && (
                  <span class="faint">
                    The first {shownRows} of {list.length}.
                  </span>
                )}
              </div>
              {list.length > 0 ? (
                <Changes report={report} list={list.slice(0, shownRows)} unit={unit} chosen={chosen} />
              ) : (
                <Empty title="No benchmarks">{place.q ? "None matches the search." : "Nothing was measured in this run."}</Empty>
              )}
            </Card>
            {!!report.unmeasured?.length && (
              <Card title="Not measured before the interrupt" note={report.unmeasured.map((b) => titleOf(b.name)).join(", ")} />
            )}
            {report.origin && <OriginLines of={report.origin} />}
            <div class="pair">
              {chosen && figures && <Samples name={titleOf(chosen.name)} of={figures} paired={report.paired} />}
              {chosen && session.run && <History benchmark={chosen} unit={unit} run={place.run} />}
              <Curves report={report} />
            </div>
          </Sheet>
        );
      }}
    </Await>
  );
}
