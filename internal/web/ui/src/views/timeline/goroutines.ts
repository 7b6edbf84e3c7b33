// Following a goroutine. An exported file has no server to ask, so there its one tile is searched.
import { ask, exported } from "../../api";
import type { Moment, Tile } from "../../model";

function search(tile: Tile, id: number, at: number): Moment {
  const distance = (m: Moment) => Math.max(m.start - at, at - m.end + 1, 0);
  const rows = Object.entries(tile.lanes).filter(([lane]) => lane.startsWith("g"));
  const [nearest] = rows
    .flatMap(([lane, strip]) => strip.spans?.filter((span) => span.id === id).map((span) => ({ ...span, lane })) ?? [])
    .sort((a, b) => distance(a) - distance(b));
  if (!nearest) throw new Error(`This file holds no span of goroutine ${id}.`);
  return nearest;
}

/** The span that a goroutine was in at a time, or else its nearest. */
export const spanOf = async (run: string | undefined, id: number, at: number) =>
  exported ? search(await ask("tile", {}), id, at) : ask("goroutine", { run, id, at });

/** The span in which another goroutine ended the wait that a span is, or follows. */
export async function wakerOf(run: string | undefined, woken: Moment): Promise<Moment> {
  const { id = 0, waker = 0 } = woken;
  let wait = await spanOf(run, id, woken.start);
  while (["running", "runnable"].includes((await ask("site", { run, id: wait.site })).state ?? "")) {
    const earlier = await spanOf(run, id, wait.start - 1);
    if (earlier.start >= wait.start) break;
    wait = earlier;
  }
  return spanOf(run, waker, wait.end - 1);
}
