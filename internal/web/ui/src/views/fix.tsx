import { count, duration, plural, position } from "../format";
import { Await, Badge, Card, Empty, Sheet, Table, type ViewProps, Warnings } from "../parts/basics";
import { Interval, reach } from "../parts/change";
import { Code } from "../parts/code";
import { Findings } from "../parts/findings";
import { type Measurement, useResult } from "../results";

function Measurements({ list }: { list: Measurement[] }) {
  const scale = reach(list.map((m) => m.change));
  const allocating = list.some((m) => m.allocations);
  return (
    <Table
      head={["", ">Before", ">After", "Change", "", allocating ? ">Allocations" : ""]}
      rows={list.map((m) =>
        m.failure
          ? [m.name, "", "", <Badge tone="worse">fails</Badge>, m.failure, ""]
          : [
              m.name,
              duration(m.before_ns),
              duration(m.after_ns),
              <Interval change={m.change} scale={scale} />,
              <b class={m.change.verdict}>{m.effect}</b>,
              m.allocations && `${count(m.allocations.before)} → ${count(m.allocations.after)}`,
            ],
      )}
    />
  );
}

function Patch({ text }: { text: string }) {
  const kind = (line: string) =>
    /^(diff |index |--- |\+\+\+ |@@)/.test(line) ? "heading" : { "+": "added", "-": "removed" }[line[0] ?? ""];
  return (
    <div class="excerpt patch">
      {text
        .trimEnd()
        .split("\n")
        .map((line, i) => (
          <div key={i} class={kind(line)}>
            {kind(line) === "heading" ? <code>{line}</code> : <Code text={line} />}
          </div>
        ))}
    </div>
  );
}

export function Fix({ session, place }: ViewProps) {
  return (
    <Await reply={useResult("fix", place.run)}>
      {(report) => (
        <Sheet session={session}>
          <Warnings list={report.warnings} />
          {!report.patch && (
            <div class="card">
              <Empty title="Nothing was kept">
                {report.fixes?.length ? "No rewrite was proved faster." : "No rule has a rewrite for the costly lines."} To prove
                a change of your own, give its diff to whet fix --patch.
              </Empty>
            </div>
          )}
          {!!report.confirmed?.length && (
            <Card title="The whole patch, measured against the original" note={report.checks?.join(" ")}>
              <Measurements list={report.confirmed} />
            </Card>
          )}
          {report.fixes?.map((fix, i) => (
            <article class="card" key={i}>
              <h2>
                <Badge tone={fix.status === "kept" ? "better" : undefined}>{fix.status}</Badge> {fix.change}
              </h2>
              <p class="faint" title={fix.file}>
                <code>{position(fix.file, fix.line)}</code> {fix.function} · {fix.rule}
                {fix.together > 0 && ` · measured together with ${plural(fix.together, "other")}`}
              </p>
              {(fix.status !== "kept" || !fix.measured?.length) && <p>{fix.reason}</p>}
              {!!fix.measured?.length && <Measurements list={fix.measured} />}
            </article>
          ))}
          {report.patch && (
            <Card title="Patch" note={report.written ? "It was applied to your files." : "whet fix --write applies it."}>
              <Patch text={report.patch} />
            </Card>
          )}
          {!!report.remaining?.length && <h2>What still costs</h2>}
          <Findings list={report.remaining ?? []} />
        </Sheet>
      )}
    </Await>
  );
}
