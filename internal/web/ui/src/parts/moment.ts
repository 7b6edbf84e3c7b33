// A span of the timeline, as the URL holds it.
import type { Moment } from "../model";
import { numbers, type Place } from "../place";

export const selecting = (m: Moment) => ({ lane: m.lane, span: [m.start, m.end, m.site, m.id ?? 0, m.waker ?? 0].join("_") });

/** Selects a span and zooms to it, with some of its surroundings. */
export function showing(m: Moment) {
  const margin = Math.max(Math.round((m.end - m.start) * 0.75), 1000);
  return { ...selecting(m), at: `${Math.max(m.start - margin, 0)}_${m.end + margin}` };
}

export function selected(place: Place): Moment | undefined {
  const [start, end = 0, site = 0, id, waker] = numbers(place.span, 5);
  return start === undefined || !place.lane ? undefined : { lane: place.lane, start, end, site, id, waker };
}
