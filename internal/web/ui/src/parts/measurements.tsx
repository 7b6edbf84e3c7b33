import { bytes, count, duration } from "../format";
import type { Figure, Measurement } from "../results";
import { Badge, Table } from "./basics";
import { Interval, reach } from "./change";

const moved = (figure?: Figure): figure is Figure => ["better", "worse"].includes(figure?.change?.verdict ?? "");

function Memory({ of: { allocations, memory, more_memory } }: { of: Measurement }) {
  const parts = [
    allocations &&
      allocations.before !== allocations.after &&
      `${count(allocations.before)} → ${count(allocations.after)} allocations`,
    memory &&
      (moved(memory) || more_memory) &&
      `${bytes(memory.before)} → ${bytes(memory.after)}${memory.unit === "B/op" ? "" : " at the peak"}`,
  ];
  return <span class={more_memory ? "worse" : undefined}>{parts.filter(Boolean).join(", ")}</span>;
}

/** The time and memory of benchmarks, or of a program, before and after a change. */
export function Measurements({ list }: { list: Measurement[] }) {
  const scale = reach(list.map((m) => m.change));
  const severalPackages = list.some((m) => m.package !== list[0]?.package);
  return (
    <Table
      head={["Measured", ">Before", ">After", "~Interval", "Change", "Memory"]}
      rows={list.map((m) => [
        <>
          {m.name} {severalPackages && <small>{m.package}</small>}
        </>,
        ...(m.failure
          ? ["", "", <Badge tone="worse">{m.broken ? "fails on both sides" : "fails"}</Badge>, m.failure, ""]
          : [
              duration(m.before_ns),
              duration(m.after_ns),
              <Interval change={m.change} scale={scale} />,
              <>
                <b class={m.change.verdict}>{m.effect}</b> {m.edited && <Badge tone="doubtful">benchmark edited</Badge>}
              </>,
              <Memory of={m} />,
            ]),
      ])}
    />
  );
}
