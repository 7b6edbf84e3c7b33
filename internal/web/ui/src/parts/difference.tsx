import type { ComponentChildren } from "preact";
import { position, quantity, short } from "../format";
import type { CostChange, Difference, LineChange, Scale } from "../model";
import type { Origin } from "../results";
import { Badge, Card, Table } from "./basics";
import { Code } from "./code";

const shownLines = 10;

interface Props {
  title: string;
  of: Difference;
  scale: Scale;
  /** Wraps a line's position, if some view shows it. */
  linked?: (line: LineChange, text: ComponentChildren) => ComponentChildren;
}

/** The lines that account for the change in one sample type. */
export function ChangedLines({ title, of, scale, linked = (_, text) => text }: Props) {
  const span = (c: CostChange) => `${quantity(scale, c.before)} → ${quantity(scale, c.after)}`;
  const delta = (c: CostChange) => `${c.delta > 0 ? "+" : ""}${quantity(scale, c.delta)}`;
  const lines = of.lines ?? [];
  return (
    <Card
      title={title}
      note={`${span(of)}${of.per_operation ? " per operation" : ""}, ${of.clear ? delta(of) : "no clear change"}.`}
    >
      {lines.length === 0 ? (
        <p>No line changed by more than chance can explain.</p>
      ) : (
        <Table
          head={[">Change", ">Before → after", "Line"]}
          rows={lines.slice(0, shownLines).map((line) => [
            <b class={line.delta > 0 ? "worse" : "better"}>{delta(line)}</b>,
            span(line),
            <div class="changed">
              <p title={line.file}>
                {linked(line, `${position(line.file ?? "", line.line)} ${short(line.function)}`)}{" "}
                {line.in_base && line.file && <Badge>in the base</Badge>}{" "}
                {!line.clear && <Badge tone="doubtful">only the likeliest</Badge>}
              </p>
              {line.source && <Code text={line.source} />}
              {line.callee && <p class="faint">Most of the change is in {short(line.callee)}.</p>}
            </div>,
          ])}
        />
      )}
      {lines.length > shownLines && <p class="faint">{lines.length - shownLines} more lines changed by less.</p>}
    </Card>
  );
}

export function OriginLines({ of: { name, cpu, allocations } }: { of: Origin }) {
  const lines = (verb: string, d?: Difference) =>
    d && <ChangedLines title={`Where ${name} ${verb}`} of={d} scale={{ base: d.unit, size: 1 }} />;
  return (
    <>
      {lines("got slower", cpu)}
      {lines("allocates more", allocations)}
    </>
  );
}
