import { useResult } from "../api";
import { date, interval, metric, plural, signed } from "../format";
import { Await, Badge, Card, Sheet, Table, Verdict, type ViewProps, Warnings } from "../parts/basics";
import { Interval, reach } from "../parts/change";
import { Chart } from "../parts/chart";
import { OriginLines } from "../parts/difference";
import type { Bisection, Change, Commit, Culprit } from "../results";

const shortId = (commit: Commit) => commit.id.slice(0, 7);

const Title = ({ of }: { of: Commit }) => (
  <>
    <code title={of.id}>{shortId(of)}</code> {of.subject}
  </>
);

const changeCells = (change: Change, scale: number) => [
  <Interval change={change} scale={scale} />,
  <b class={change.verdict}>{signed(change.percent)}</b>,
  <span class="faint">{interval(change)}</span>,
];

function Slowdowns({ list }: { list: Culprit["benchmarks"] }) {
  const scale = reach(list.map((s) => s.change));
  const time = (ns: number) => ns > 0 && metric("ns/op", ns);
  return (
    <Table
      head={["Measured", ">Before", ">After", "~Plot", ">Change", "Interval"]}
      rows={list.map((s) => [s.name, time(s.before_ns), time(s.after_ns), ...changeCells(s.change, scale)])}
    />
  );
}

const rangeTitles: Record<string, (commits: string) => string> = {
  unmeasurable: (commits) => `One of ${commits}, of which only the last can be measured`,
  gradual: (commits) => `Spread over ${commits}, of which none is slower by enough to prove`,
  interrupted: (commits) => `Narrowed to ${commits}`,
};

function Found({ culprit }: { culprit: Culprit }) {
  const { range, merge } = culprit;
  return (
    <>
      <article class="card">
        <h2>{range ? rangeTitles[range.cause]?.(plural(range.count, "commit")) : <Title of={culprit} />}</h2>
        {range ? (
          range.commits.map((commit) => (
            <p key={commit.id}>
              <Title of={commit} />
            </p>
          ))
        ) : (
          <p class="faint">
            {culprit.author}, {date(culprit.date)}
          </p>
        )}
        {merge && (
          <p>
            It came in with <Title of={merge} />.
          </p>
        )}
        <Slowdowns list={culprit.benchmarks} />
        {culprit.only_tests && (
          <p class="warning">
            It changed only tests or their data, so the benchmark may do more work with code that is no slower.
          </p>
        )}
      </article>
      {culprit.origin && <OriginLines of={culprit.origin} />}
    </>
  );
}

/** Each measured commit's time as a multiple of the good one's, by way of the surest comparisons. */
function levels(measurements: NonNullable<Bisection["measurements"]>): Map<number, number> {
  const ratio = (percent: number) => 1 + percent / 100;
  const width = ({ low, high }: Change) => (low === null || high === null ? Number.MAX_VALUE : ratio(high) / ratio(low));
  const surestFirst = [...measurements].sort((a, b) => width(a.change) - width(b.change));
  const known = new Map([[0, 1]]);
  for (;;) {
    const next = surestFirst.find((m) => known.has(m.from.position) !== known.has(m.to.position));
    if (!next) return known;
    const [from, to, step] = [next.from.position, next.to.position, ratio(next.change.percent ?? 0)];
    if (known.has(from)) known.set(to, (known.get(from) ?? 1) * step);
    else known.set(from, (known.get(to) ?? 1) / step);
  }
}

function Course({ report }: { report: Bisection }) {
  const { measurements, commits } = report;
  const points = (measurements ?? []).flatMap((m) => [m.from, m.to]);
  const positions = [...new Set(points.map((p) => p.position))].sort((a, b) => a - b);
  if (positions.length < 3) return null;
  const names = [...new Set((commits ?? []).map((c) => c.benchmarks[0]?.name ?? ""))].slice(0, 5);
  const describe = (position: number) =>
    points.flatMap((p) => (p.position === position ? `${shortId(p)} ${p.subject}` : []))[0] ?? "";
  return names.length === 0 ? null : (
    <Card
      title="Time along the history"
      note="Only the commits that the search measured have a point, and each is a rough estimate."
    >
      <Chart
        x={{ label: "Commit", format: (n) => `#${n}`, describe, values: positions }}
        y={{ label: "Time, against the good commit", format: (v) => `${v.toFixed(2)}×` }}
        series={names.map((name, i) => {
          const known = levels(measurements?.filter((m) => m.name === name) ?? []);
          return { label: name, colour: `series-${i}`, shape: "marked", values: positions.map((p) => known.get(p) ?? null) };
        })}
      />
    </Card>
  );
}

function outcome({ verdict, commits, measurements }: Bisection): [tone: string, title: string, summary: string] {
  switch (verdict) {
    case "found":
      return [
        "worse",
        "Found",
        `It got slower in ${plural(commits?.length ?? 0, "place")}, found in ${plural(measurements?.length ?? 0, "comparison")}.`,
      ];
    case "no-regression":
      return ["better", "No regression", "None was found. The intervals below say how large a one could have been missed."];
    case "inconclusive":
      return [
        "doubtful",
        "Inconclusive",
        "It may be slower, but the measurements are too noisy to find a commit. Try a larger --budget.",
      ];
  }
  return ["doubtful", "Unfinished", "The search did not finish."];
}

function Report({ report }: { report: Bisection }) {
  const [tone, title, summary] = outcome(report);
  const ends = (report.benchmarks ?? []).flatMap(({ name, metrics }) => {
    const { change, samples = [] } = metrics?.find((m) => m.unit === "ns/op") ?? {};
    const [before_ns = 0, after_ns = 0] = samples.map((s) => s.paired ?? s.median);
    return change ? [{ name, before_ns, after_ns, change }] : [];
  });
  const measurements = report.measurements ?? [];
  const scale = reach(measurements.map((m) => m.change));
  return (
    <>
      <Verdict tone={tone} title={title} summary={summary} />
      <Warnings list={report.warnings} />
      {report.commits?.map((culprit) => (
        <Found key={culprit.id} culprit={culprit} />
      ))}
      <Course report={report} />
      <Card title={`From ${shortId(report.good)} to ${shortId(report.bad)}`} note={`${plural(report.count, "commit")}.`}>
        <Slowdowns list={ends} />
      </Card>
      {measurements.length > 0 && (
        <Card title="The search" note="A probe only chooses which half to go on in, so its interval proves nothing.">
          <Table
            head={["Purpose", "Commit", "Against", "Measured", "~Plot", ">Change", "Interval"]}
            rows={measurements.map((m) => [
              m.purpose,
              <>
                #{m.to.position} <Title of={m.to} />
              </>,
              `#${m.from.position}`,
              m.name,
              ...changeCells(m.change, scale),
            ])}
          />
        </Card>
      )}
      {!!report.skipped?.length && (
        <Card title="Skipped">
          <Table
            head={["Commit", "Cause", "Error"]}
            rows={report.skipped.map((s) => [<Title of={s} />, <Badge>{s.cause.replaceAll("-", " ")}</Badge>, s.message])}
          />
        </Card>
      )}
    </>
  );
}

export function Bisect({ session, place }: ViewProps) {
  return (
    <Await reply={useResult("bisect", place.run)}>
      {(report) => (
        <Sheet session={session}>
          <Report report={report} />
        </Sheet>
      )}
    </Await>
  );
}
