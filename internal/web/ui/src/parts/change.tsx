import { interval, signed } from "../format";
import type { Change } from "../results";
import { extent } from "./basics";

/** The half-width, in percent, of a scale that holds some changes. */
export function reach(changes: (Change | undefined)[]): number {
  const bounds = changes.flatMap((c) => [c?.low, c?.high, c?.percent]).map((bound) => Math.abs(bound ?? 0));
  return Math.min(Math.max(5, ...bounds), 100) * 1.1;
}

/** A change as a dot on its interval, against a line at no change. */
export function Interval({ change, scale }: { change: Change; scale: number }) {
  const at = (percent: number) => Math.min(Math.max((percent / scale + 1) / 2, 0), 1);
  const [low, high] = [at(change.low ?? -Infinity), at(change.high ?? Infinity)];
  return (
    <span
      class={`interval ${change.verdict}`}
      role="img"
      aria-label={`${signed(change.percent)}, ${interval(change)}`}
      title={interval(change)}
    >
      <i style={{ left: extent(low), width: extent(high - low) }} />
      <b style={{ left: extent(at(change.percent ?? Infinity)) }} />
    </span>
  );
}
