import { useResult } from "../api";
import { percent, plural, position } from "../format";
import { Await, Badge, Card, Excerpt, Sheet, Table, Verdict, type ViewProps, Warnings } from "../parts/basics";
import { Checks, Exhibits, Listing } from "../parts/checks";
import { Code } from "../parts/code";
import { Findings } from "../parts/findings";
import { Measurements } from "../parts/measurements";
import type { FixReport, Rewrite } from "../results";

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

function Outcome({ of: fix }: { of: Rewrite }) {
  const rejected = fix.status === "rejected";
  return (
    <article class="card">
      <h2>
        <Badge tone={{ kept: "better", suggested: "doubtful" }[fix.status]}>{fix.status}</Badge> {fix.change}
      </h2>
      <p class="faint" title={fix.file}>
        {fix.file && <code>{position(fix.file, fix.line)}</code>} {fix.function} <Badge>{fix.rule}</Badge>
        {fix.together > 0 && ` measured together with ${plural(fix.together, "other")}`}
      </p>
      {fix.assumption && (
        <p class="advice">
          <b>Assumption.</b> {fix.assumption}
        </p>
      )}
      {(rejected || !fix.measured?.length) && <p>{fix.reason}</p>}
      {rejected && fix.check && <Exhibits check={fix.check} />}
      {!fix.attempt?.files?.length && fix.attempt?.output && <Listing title="The command's output" text={fix.attempt.output} />}
      {!!fix.measured?.length && <Measurements list={fix.measured} />}
      {fix.proof?.map(
        (check, i) =>
          check.status !== "passed" && <Warnings key={i} list={[{ kind: check.kind, message: check.message ?? "" }]} />,
      )}
      {fix.patch && fix.status !== "kept" && <Patch text={fix.patch} />}
      {fix.status === "suggested" && (
        <p>
          If the assumption holds, run the command again with <code>--accept {fix.id} --write</code>.
        </p>
      )}
    </article>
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

function whyNothing({ suggestions, fixes }: FixReport): string {
  if (suggestions?.length) return `You have ${plural(suggestions.length, "suggestion")} to decide on.`;
  const cause = fixes?.length ? "No rewrite was proved faster." : "No rule has a rewrite for the costly lines.";
  return `${cause} To prove a change of your own, make it and run whet prove.`;
}

export function Fix({ session, place }: ViewProps) {
  return (
    <Await reply={useResult("fix", place.run)}>
      {(report) => (
        <Sheet session={session}>
          <Warnings list={report.warnings} />
          {!report.patch && <Verdict title="Nothing was kept" summary={whyNothing(report)} />}
          {!!report.confirmed?.length && (
            <Card
              title="The whole patch, measured against the original"
              note={report.proof?.length ? undefined : report.checks?.join(" ")}
            >
              <Measurements list={report.confirmed} />
            </Card>
          )}
          {[...(report.fixes ?? []), ...(report.suggestions ?? [])].map((fix, i) => (
            <Outcome key={i} of={fix} />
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
          {!!report.declined?.length && <Declined list={report.declined} />}
          {report.cold > 0 && <p class="faint">Not tried: {plural(report.cold, "rewrite")} on lines that cost too little.</p>}
          {!!report.remaining?.length && <h2>What still costs</h2>}
          <Findings list={report.remaining ?? []} />
        </Sheet>
      )}
    </Await>
  );
}
