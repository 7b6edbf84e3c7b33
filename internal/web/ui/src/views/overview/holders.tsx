import { bytes, counted, duration, percent, position } from "../../format";
import type { Holder, Report } from "../../model";
import { Badge, Card, Meter, Table } from "../../parts/basics";
import { across } from "../../place";

// After the first, a holder is listed only if it has a noticeable share.
const [shownHolders, noticeable] = [20, 0.002];

function Facts({ of: h }: { of: Holder }) {
  const site = h.allocated?.[0];
  const facts = [
    counted(h.objects, "object"),
    h.elements && counted(h.elements, "element"),
    h.goroutines && `on the stack of ${counted(h.goroutines, "goroutine")}`,
    h.mostly && `${bytes(h.mostly.bytes)} in ${h.mostly.path}`,
    h.also_held_by && `also held by ${h.also_held_by}`,
    site && `allocated at ${position(site.file, site.line)}`,
  ];
  return (
    <div class="changed">
      <p>
        <code>
          <b>{h.path}</b> <span class="faint">{h.type}</span>
        </code>{" "}
        {h.root === "stack" && <Badge>stack</Badge>}
      </p>
      <p class="faint">{facts.filter(Boolean).join(" · ")}</p>
      {!!h.unused_bytes && (
        <p class="advice">
          {bytes(h.unused_bytes)} is pinned by strings or slices that refer to a small part of it. Copy that part.
        </p>
      )}
    </div>
  );
}

function List({ list, size, total, sign = "" }: { list: Holder[]; size: (h: Holder) => number; total: number; sign?: string }) {
  const shown = list.filter((h, i) => i === 0 || size(h) >= noticeable * total).slice(0, shownHolders);
  return (
    <Table
      head={[">Size", "Share", "Path"]}
      rows={shown.map((h) => [
        sign + bytes(size(h)),
        <Meter part={size(h) / (total || 1)} colour={h.root === "unnamed" ? "runtime" : "own"}>
          {percent(size(h) / (total || 1))}
        </Meter>,
        <Facts of={h} />,
      ])}
    />
  );
}

/** What keeps the heap alive, and what grew between two snapshots. */
export function Holders({ report: { snapshot, holders = [], grown = [] } }: { report: Report }) {
  if (!snapshot) return null;
  const growth = (h: Holder) => h.growth?.bytes ?? 0;
  const reachable = `${bytes(snapshot.bytes)} in ${counted(snapshot.objects, "object")} is reachable`;
  const named = `${percent(snapshot.attributed_bytes / (snapshot.bytes || 1))} of it from a global or a stack`;
  return (
    <>
      <Card
        title="What keeps the heap alive"
        note={`${reachable}, ${named}. The process was paused for ${duration(snapshot.paused_ns)}.`}
      >
        <List list={holders} size={(h) => h.bytes} total={snapshot.bytes} />
        <p class="evidence">
          <a href={across({ view: "flame", profile: "holders" })}>Every path, as a flame graph</a>
        </p>
      </Card>
      {snapshot.growth && (
        <Card
          title="What grew"
          note={`The heap went from ${bytes(snapshot.bytes - snapshot.growth.bytes)} to ${bytes(snapshot.bytes)} in ${duration(Math.abs(snapshot.interval_ns ?? 0))}.`}
        >
          {grown.length > 0 ? (
            <List list={grown} size={growth} total={grown.reduce((sum, h) => sum + growth(h), 0)} sign="+" />
          ) : (
            <p>No holder grew.</p>
          )}
        </Card>
      )}
    </>
  );
}
