import { useEffect, useState } from "preact/hooks";
import { useAnswer } from "../api";
import { bytes, date } from "../format";
import { Await, Badge, Card, Empty, Search, Sheet, Table, type ViewProps, Warnings } from "../parts/basics";
import { amend, fresh } from "../place";

const refreshEvery = 2000;

/** Counts up while the tab is in sight. */
function useTicks(period: number): number {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setTicks((n) => n + 1), period);
    return () => clearInterval(timer);
  }, []);
  return ticks;
}

export function Runs({ session, place }: ViewProps) {
  const picked = place.pick?.split(" ") ?? [];
  const toggle = (id: string) =>
    amend({ pick: (picked.includes(id) ? picked.filter((other) => other !== id) : [...picked.slice(-1), id]).join(" ") });
  return (
    <Await reply={useAnswer("runs", {}, { tick: useTicks(refreshEvery) })}>
      {({ runs, warnings }) => {
        if (runs.length === 0) {
          return (
            <Empty title="No stored runs yet">
              Record one with <code>whet run ./cmd/app</code> or <code>whet bench</code>, and it appears here. Or open a file with{" "}
              <code>whet web cpu.pprof</code>.
            </Empty>
          );
        }
        const [newer, older] = runs.filter((run) => picked.includes(run.id));
        const search = place.q?.toLowerCase() ?? "";
        const found = runs.filter((run) =>
          [run.command_line, run.name, run.id, run.revision].join(" ").toLowerCase().includes(search),
        );
        return (
          <Sheet>
            <Warnings list={warnings} />
            <Card title="Stored runs">
              <p class="actions">
                <Search place={place} of="runs" />
                {newer && older ? (
                  <a class="primary" id="compare" href={fresh({ run: newer.id, base: older.id, view: "flame" })}>
                    Compare {newer.name || newer.id} against {older.name || older.id}
                  </a>
                ) : (
                  <span class="faint">Tick two runs to compare their profiles.</span>
                )}
              </p>
              <Table
                head={["~Compare", "Command", "Recorded", "Revision", "Run", ">Size"]}
                rows={found.map((run) => [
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
                    <a href={fresh({ run: run.id })}>{run.command_line}</a> {run.name && <Badge>{run.name}</Badge>}{" "}
                    {run.id === session.run?.id && <Badge tone="better">open</Badge>}
                  </>,
                  date(run.created),
                  <code>{run.revision.replace(/^(\w{8})\w+/, "$1")}</code>,
                  <code class="faint">{run.id}</code>,
                  bytes(run.bytes),
                ])}
              />
              {found.length === 0 && <Empty title="Nothing matches">No run's command, name, id or revision has that text.</Empty>}
            </Card>
          </Sheet>
        );
      }}
    </Await>
  );
}
