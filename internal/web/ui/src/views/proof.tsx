import { useResult } from "../api";
import { position } from "../format";
import { Await, Card, Sheet, Table, Verdict, type ViewProps, Warnings } from "../parts/basics";
import { Checks, tones } from "../parts/checks";
import { Measurements } from "../parts/measurements";
import type { Proof } from "../results";

function Edits({ list }: { list: NonNullable<Proof["edits"]> }) {
  return (
    <Card title="Each edit, measured by taking it out">
      <Table
        head={["Edit", "Function", "Result"]}
        rows={list.map((e) => [
          <code title={e.file}>{position(e.file, e.line)}</code>,
          <code>{e.function}</code>,
          <span class={e.check.status === "passed" ? "better" : undefined}>{e.check.message}</span>,
        ])}
      />
    </Card>
  );
}

export function ProofView({ session, place }: ViewProps) {
  return (
    <Await reply={useResult("proof", place.run)}>
      {(proof) => (
        <Sheet session={session}>
          <Verdict tone={tones[proof.verdict]} title={proof.verdict} summary={proof.summary}>
            <p class="faint">
              Against {proof.base}.{proof.verdict === "proved" && " A proof is the evidence below, not a theorem."}
            </p>
          </Verdict>
          <Warnings list={proof.warnings} />
          <Checks checks={proof.checks ?? []}>
            {!!proof.measured?.length && (
              <Card title="Speed">
                <Measurements list={proof.measured} />
              </Card>
            )}
            {!!proof.edits?.length && <Edits list={proof.edits} />}
          </Checks>
        </Sheet>
      )}
    </Await>
  );
}
