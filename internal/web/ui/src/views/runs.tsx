import { useAnswer } from "../api";
import { bytes, date } from "../format";
import { Await, Badge, Card, Empty, Sheet, Table, type ViewProps, Warnings } from "../parts/basics";
import { amend, fresh } from "../place";

export function Runs({ session, place }: ViewProps) {
  const picked = place.pick?.split(" ") ?? [];
  const toggle = (id: string) =>
    amend({ pick: (picked.includes(id) ? picked.filter((other) => other !== id) : [...picked.slice(-1), id]).join(" ") });
  return (
    <Await reply={useAnswer("runs", {})}>
      {({ runs, warnings }) => {
        if (runs.length === 0) {
          return (
            <Empty title="No stored runs yet">
              Record one with <code>whet run ./cmd/app</code> or <code>whet bench</code> and reload, or open a file with{" "}
              <code>whet web cpu.pprof</code>.
            </Empty>
          );
        }
        const [newer, older] = runs.filter((run) => picked.includes(run.id));
        return (
          <Sheet>
            <Warnings list={warnings} />
            <Card title="Stored runs">
              <p class="actions">
                {newer && older ? (
                  <a class="primary" id="compare" href={fresh({ run: newer.id, base: older.id, view: "flame" })}>
                    Compare {newer.name || newer.id} against {older.name || older.id}
                  </a>
                ) : (
                  <span class="faint">Tick two runs to compare their profiles.</span>
                )}
              </p>
              <Table
                head={["", "Command", "Recorded", "Revision", "Run", ">Size"]}
                rows={runs.map((run) => [
                  run.profiled && (
                    <input
                      type="checkbox"
                      value={run.id}
                      aria-label={`Compare ${run.id}`}
                      checked={picked.includes(run.id)}
                      onChange={() => toggle(run.id)}
                    />
                  ),
                  <>
                    <a href={fresh({ run: run.id })}>
                      whet {run.command} {run.target}
                    </a>{" "}
                    {run.name && <Badge>{run.name}</Badge>} {run.id === session.run?.id && <Badge tone="better">open</Badge>}
                  </>,
                  date(run.created),
                  <code>{run.revision.replace(/^(\w{8})\w+/, "$1")}</code>,
                  <code class="faint">{run.id}</code>,
                  bytes(run.bytes),
                ])}
              />
            </Card>
          </Sheet>
        );
      }}
    </Await>
  );
}
