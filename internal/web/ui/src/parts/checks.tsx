// The evidence of a proof, which whet prove and whet fix both store.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { plural, position } from "../format";
import type { Check, Counterexample, Line } from "../results";
import { Badge, Card, Excerpt, Figures, Table } from "./basics";
import { Code } from "./code";

export const tones: Record<string, string> = {
  proved: "better",
  passed: "better",
  differs: "worse",
  slower: "worse",
  failed: "worse",
  unproved: "doubtful",
  unknown: "doubtful",
};
const Status = ({ of }: { of: string }) => <Badge tone={tones[of]}>{of}</Badge>;

const exact = (n: number) => n.toLocaleString("en-GB");
const subject = (check: Check) => check.function || check.name || check.package;
const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

function Evidence({ checks }: { checks: Check[] }) {
  const calls = checks.flatMap((c) => (c.kind === "differential" && c.calls ? [c.calls] : []));
  const inputs = sum(calls.map((c) => c.recorded + c.generated + c.fuzzed));
  const tests = sum(checks.map((c) => (c.kind === "tests" && c.status === "passed" ? (c.count ?? 0) : 0)));
  const coverage = checks.filter((c) => c.kind === "coverage");
  const [ran, missed] = [sum(coverage.map((c) => c.covered?.length ?? 0)), sum(coverage.map((c) => c.lines?.length ?? 0))];
  return (
    <Figures
      list={[
        tests > 0 && ["Tests passed", exact(tests)],
        calls.length > 0 && ["Calls compared", exact(inputs), `of ${plural(calls.length, "function")}`],
        ran + missed > 0 && ["Changed lines run", `${ran} of ${ran + missed}`],
      ]}
    />
  );
}

export function Listing({ title, text, go }: { title: string; text: string; go?: boolean }) {
  return (
    <Excerpt kind="quoted">
      <p>{title}</p>
      {text
        .trimEnd()
        .split("\n")
        .map((line, i) => (
          <div key={i}>{go ? <Code text={line} whole /> : <code>{line}</code>}</div>
        ))}
    </Excerpt>
  );
}

function Copy({ text }: { text: string }) {
  const [label, setLabel] = useState("Copy the test");
  // A page from another machine, without TLS, is not given the clipboard.
  if (!navigator.clipboard) return null;
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => setLabel("Copied"),
      () => setLabel("The browser refused to copy it"),
    );
  return (
    <button type="button" onClick={copy}>
      {label}
    </button>
  );
}

function Difference({ of, go }: { of: Counterexample; go: boolean }) {
  const observed = of.observed ? `: ${of.observed}${of.line ? `, line ${of.line}` : ""}` : "";
  return (
    <>
      {of.input && <Listing title="Input" text={of.input} go={go} />}
      {(of.before || of.after) && (
        <div class="pair">
          <Listing title={`Before${observed}`} text={of.before} />
          <Listing title={`After${observed}`} text={of.after} />
        </div>
      )}
      {of.test && (
        <>
          <Listing title="A test that passes before the change, and fails after it" text={of.test} go />
          <div class="actions">
            <Copy text={of.test} />
          </div>
        </>
      )}
    </>
  );
}

function Uncovered({ lines }: { lines: Line[] }) {
  return (
    <Excerpt kind="quoted">
      <p>Changed lines that no comparison ran</p>
      {lines.map((line) => (
        <div key={`${line.file}:${line.line}`} title={line.file}>
          <code>{position(line.file, line.line)}</code>
        </div>
      ))}
    </Excerpt>
  );
}

/** What a check has to show beyond its sentence. */
export function Exhibits({ check }: { check: Check }) {
  return (
    <>
      {check.counterexample && <Difference of={check.counterexample} go={check.kind !== "output"} />}
      {check.output && <Listing title="Output" text={check.output} />}
      {!!check.lines?.length && <Uncovered lines={check.lines} />}
    </>
  );
}

function Calls({ checks }: { checks: Check[] }) {
  const rows = checks.flatMap(({ calls, ...check }) =>
    calls
      ? [
          [
            <code>{check.function}</code>,
            check.kind,
            exact(calls.recorded),
            exact(calls.generated),
            exact(calls.fuzzed),
            <span class="faint">
              {!!calls.through?.length && `Called through ${calls.through.join(", ")}. `}
              {calls.effect && `It can reach ${calls.effect}, so no input was generated.`}
              {calls.argument && `No value of ${calls.argument} can be built, so no input was generated.`}
            </span>,
          ],
        ]
      : [],
  );
  return rows.length === 0 ? null : (
    <Card title="Inputs" note="Recorded inputs are those that the tests and the workload passed. Both versions ran on each.">
      <Table head={["Function", "Check", ">Recorded", ">Generated", ">Fuzzed", "~Notes"]} rows={rows} />
    </Card>
  );
}

/** What stands against a change comes first, and its children go among the evidence for it. */
export function Checks({ checks, children }: { checks: Check[]; children?: ComponentChildren }) {
  const exhibits = (status: string) =>
    checks
      .filter((c) => c.status === status && (c.counterexample || c.output || c.lines?.length))
      .map((check, i) => (
        <article class="card" key={i}>
          <h2>
            <Status of={check.status} /> {check.kind} <code>{subject(check)}</code>
          </h2>
          <Exhibits check={check} />
        </article>
      ));
  return (
    <>
      {exhibits("failed")}
      {exhibits("unknown")}
      <Evidence checks={checks} />
      {children}
      <Card title="Checks">
        <Table head={["Status", "Check", "Result"]} rows={checks.map((c) => [<Status of={c.status} />, c.kind, c.message])} />
      </Card>
      <Calls checks={checks} />
      {exhibits("passed")}
    </>
  );
}
