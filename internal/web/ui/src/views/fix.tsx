import { useResult } from "../api";
import { percent, plural, position } from "../format";
import { Await, Badge, Card, Empty, Excerpt, Sheet, Table, type ViewProps, Warnings } from "../parts/basics";
import { Checks, Exhibits } from "../parts/checks";
import { Code } from "../parts/code";
import { Findings } from "../parts/findings";
import { Measurements } from "../parts/measurements";
import type { FixReport, Suggestion } from "../results";

function Patch({ text }: { text: string }) {
  const kind = (line: string) =>
    /^(diff |index |--- |\+\+\+ |@@)/.test(line) ? "heading" : { "+": "added", "-": "removed" }[line[0] ?? ""];
  return (
    <Excerpt kind="patch">
      {text
        .trimEnd()
        .split("\n")
        .map((line, i) => (
          <div key={i} class={kind(line)}>
            {kind(line) === "heading" ? <code>{line}</code> : <Code text={line} />}
          </div>
        ))}
    </Excerpt>
  );
}

function Suggestions({ list }: { list: Suggestion[] }) {
  return (
    <>
      <h2>Suggestions, each right only if its assumption holds</h2>
      {list.map((s) => (
        <article class="card" key={s.id}>
          <h2 title={s.file}>
            <Badge tone="doubtful">{s.id}</Badge> {position(s.file, s.line)}
          </h2>
          <p class="advice">{s.assumption}</p>
          <Patch text={s.patch} />
        </article>
      ))}
    </>
  );
}

function Declined({ list }: { list: NonNullable<FixReport["declined"]> }) {
  return (
    <Card title="Left alone" note="Costly lines for which no rewrite was offered.">
      <Table
        head={[">Share", "Line", "Why"]}
        rows={list.map((d) => [
          percent(d.share),
          <span title={d.file}>
            <code>{position(d.file, d.line)}</code> {d.function} {d.rule && <Badge>{d.rule}</Badge>}
          </span>,
          d.reason,
        ])}
      />
    </Card>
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
            <Card
              title="The whole patch, measured against the original"
              note={report.proof?.length ? undefined : report.checks?.join(" ")}
            >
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
              {fix.check && fix.status !== "kept" && <Exhibits check={fix.check} />}
              {!!fix.measured?.length && <Measurements list={fix.measured} />}
            </article>
          ))}
          {report.patch && (
            <Card title="Patch" note={report.written ? "It was applied to your files." : "whet fix --write applies it."}>
              <Patch text={report.patch} />
            </Card>
          )}
          {report.patch && !!report.proof?.length && (
            <>
              <h2>The proof of the whole patch</h2>
              <Checks checks={report.proof} />
            </>
          )}
          {!!report.suggestions?.length && <Suggestions list={report.suggestions} />}
          {!!report.declined?.length && <Declined list={report.declined} />}
          {report.cold > 0 && <p class="faint">Not tried: {plural(report.cold, "rewrite")} on lines that cost too little.</p>}
          {!!report.remaining?.length && <h2>What still costs</h2>}
          <Findings list={report.remaining ?? []} />
        </Sheet>
      )}
    </Await>
  );
}
