import { useState } from "preact/hooks";
import { interval, metric, plural, position, signed } from "../format";
import { Await, Badge, Card, Figures, Sheet, Table, type ViewProps, Warnings } from "../parts/basics";
import { Interval, reach } from "../parts/change";
import { Code } from "../parts/code";
import { type Benchmark, type Check, type Counterexample, type Line, type Proof, useResult } from "../results";

const tones: Record<string, string> = {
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

function Listing({ title, text, go }: { title: string; text: string; go?: boolean }) {
  return (
    <div class="excerpt quoted">
      <p>{title}</p>
      {text
        .trimEnd()
        .split("\n")
        .map((line, i) => (
          <div key={i}>{go ? <Code text={line} whole /> : <code>{line}</code>}</div>
        ))}
    </div>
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
    <div class="excerpt quoted">
      <p>Changed lines that no comparison ran</p>
      {lines.map((line) => (
        <div key={`${line.file}:${line.line}`} title={line.file}>
          <code>{position(line.file, line.line)}</code>
        </div>
      ))}
    </div>
  );
}

/** A check that has more to show than its sentence. */
function Details({ check }: { check: Check }) {
  return (
    <article class="card">
      <h2>
        <Status of={check.status} /> {check.kind} <code>{subject(check)}</code>
      </h2>
      {check.counterexample && <Difference of={check.counterexample} go={check.kind !== "output"} />}
      {check.output && <Listing title="Output" text={check.output} />}
      {!!check.lines?.length && <Uncovered lines={check.lines} />}
    </article>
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
            </span>,
          ],
        ]
      : [],
  );
  return rows.length === 0 ? null : (
    <Card title="Inputs" note="Recorded inputs are those that the tests and the workload passed. Both versions ran on each.">
      <Table head={["Function", "Check", ">Recorded", ">Generated", ">Fuzzed", ""]} rows={rows} />
    </Card>
  );
}

/** Says how large a loss the intervals leave room for. */
function lossNote(loss: Check["loss"]): string | undefined {
  if (!loss) return undefined;
  if (loss.bound_percent === null) return "Some benchmark has too few runs to rule out any loss.";
  if (loss.bound_percent <= 0) return "Any loss of time is ruled out: every interval lies below zero.";
  return `A loss of time of more than ${loss.bound_percent.toFixed(1)}% is ruled out. A proof accepts up to ${loss.limit_percent}%.`;
}

/** Time is always shown, and another unit where it changed. */
const telling = (b: Benchmark) =>
  b.metrics?.filter((m, i) => i === 0 || ["better", "worse"].includes(m.change?.verdict ?? "")) ?? [];

function Speed({ benchmarks, loss }: { benchmarks: Benchmark[]; loss: Check["loss"] }) {
  const scale = reach(benchmarks.flatMap(telling).map((m) => m.change));
  const rows = benchmarks.flatMap((b) => [
    ...telling(b).map(({ unit, samples, change }, i) => [
      i === 0 && <span title={b.package}>{b.name}</span>,
      <span class="faint">{unit === "ns/op" ? "time" : unit}</span>,
      ...["base", "head"].map((side) => samples.filter((s) => s.label === side).map((s) => metric(unit, s.median))),
      change && <Interval change={change} scale={scale} />,
      change && <b class={change.verdict}>{signed(change.percent)}</b>,
      change && <span class="faint">{interval(change)}</span>,
      change && <Badge tone={change.verdict}>{change.verdict}</Badge>,
    ]),
    ...(b.failures ?? []).map((f) => [b.name, "", "", "", "", "", "", <Badge tone="worse">{f.label} failed</Badge>]),
  ]);
  return (
    <Card title="Speed" note={lossNote(loss)}>
      <Table head={["Benchmark", "", ">Before", ">After", "", ">Change", "Interval", "Verdict"]} rows={rows} />
    </Card>
  );
}

function Report({ proof }: { proof: Proof }) {
  const checks = proof.checks ?? [];
  const detailed = (status: string) =>
    checks
      .filter((c) => c.status === status && (c.counterexample || c.output || c.lines?.length))
      .map((check, i) => <Details key={i} check={check} />);
  return (
    <>
      <section class={`card verdict ${tones[proof.verdict] ?? ""}`}>
        <h2>{proof.verdict}</h2>
        <p class="lead">{proof.summary}</p>
        <p class="faint">
          Against {proof.base}.{proof.verdict === "proved" && " A proof is the evidence below, not a theorem."}
        </p>
      </section>
      <Warnings list={proof.warnings} />
      {detailed("failed")}
      {detailed("unknown")}
      <Evidence checks={checks} />
      <Card title="Checks">
        <Table head={["Status", "Check", "Result"]} rows={checks.map((c) => [<Status of={c.status} />, c.kind, c.message])} />
      </Card>
      {!!proof.benchmarks?.length && <Speed benchmarks={proof.benchmarks} loss={checks.find((c) => c.loss)?.loss} />}
      {!!proof.edits?.length && (
        <Card title="Each edit by itself">
          <Table
            head={["Edit", "Verdict", "Result"]}
            rows={proof.edits.map((e) => [
              <code title={e.file}>{position(e.file, e.line)}</code>,
              <Status of={e.verdict} />,
              e.message,
            ])}
          />
        </Card>
      )}
      <Calls checks={checks} />
      {detailed("passed")}
    </>
  );
}

export function ProofView({ session, place }: ViewProps) {
  return (
    <Await reply={useResult("proof", place.run)}>
      {(proof) => (
        <Sheet session={session}>
          <Report proof={proof} />
        </Sheet>
      )}
    </Await>
  );
}
