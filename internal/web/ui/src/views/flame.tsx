import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Answers } from "../answers";
import { exported, useAnswer } from "../api";
import { cost, plural, share, short, value } from "../format";
import type { Cell, Flame } from "../model";
import { Choice, Empty, Pending, Search, type ViewProps } from "../parts/basics";
import { useKeys } from "../parts/keys";
import { chosen, Doubts, Footer, matcher, NoSamples, origin, Toolbar } from "../parts/profile";
import { fit, type Pen, pointIn, reveal, Surface, Tip, usePane } from "../parts/surface";
import { amend, type Changes, encode, go, numbers, unzoomed } from "../place";
import { usePalette } from "../theme";

const rowHeight = 22;
const margin = 12;
const narrowestLabel = 27;

const nameOf = (flame: Flame, cell: Cell) => flame.names[cell.name] ?? (cell.rest ? `${cell.rest} more` : "all");
const holds = (cell: Cell, at: number) => cell.left <= at && at < cell.left + cell.width;

function Details({ flame, cell, tree }: { flame: Flame; cell: Cell; tree: string }) {
  const base = cell.base ?? 0;
  return (
    <>
      <code>{cell.rest ? `${plural(cell.rest, "function")} too narrow to draw` : nameOf(flame, cell)}</code>
      <b>
        {cost(flame, cell.value - base)} · {share(flame, cell.share)}
      </b>
      {flame.diff ? (
        <span>
          {value(flame, base)} in the base, {value(flame, cell.value)} now
        </span>
      ) : (
        cell.name >= 0 && (
          <span>
            {value(flame, cell.self ?? 0)} in the function itself
            {(tree === "inverted" || tree === "callers") && ", over all its calls"}
          </span>
        )
      )}
    </>
  );
}

/** A holder's name is its whole path, of which a box needs only what its parent's lacks. */
function lastSteps(paths: string[]): string[] {
  const known = new Set(paths);
  return paths.map((path) => {
    let end = path.length - 1;
    while (end > 0 && !(/\W/.test(path[end] ?? "") && known.has(path.slice(0, end)))) end--;
    return path.slice(Math.max(end, 0));
  });
}

/** The box that an arrow key leads to. */
function neighbour(cells: Cell[], from: Cell, key: string): Cell | undefined {
  const row = (depth: number) => cells.filter((cell) => cell.depth === depth);
  if (key === "parent") return row(from.depth - 1).find((cell) => holds(cell, from.left));
  if (key === "child")
    return row(from.depth + 1)
      .filter((cell) => holds(from, cell.left))
      .sort((a, b) => b.width - a.width)[0];
  if (key === "next") return row(from.depth).find((cell) => cell.left > from.left);
  return row(from.depth)
    .filter((cell) => cell.left < from.left)
    .pop();
}

/** One flame graph. That of a function's callers grows upwards, to meet that of its callees. */
function Graph({ session, place, tree }: ViewProps & { tree: string }) {
  const around = tree === "callers" || tree === "callees";
  const upwards = tree === "callers";
  const zoomKey = upwards ? "callers" : "zoom";
  const [from = 0, span = 0, zoomDepth = 0] = numbers(place[zoomKey], 3);
  const pane = usePane();
  const palette = usePalette();
  const question: Changes = { ...chosen(session, place), tree, fn: around ? place.fn : undefined };
  const reply = useAnswer("flame", pane.width > 0 ? question : undefined, { from, to: from + span, columns: pane.width });
  const flame = reply.data;
  const [hover, setHover] = useState<{ cell: Cell; event: MouseEvent }>();
  const [cursor, setCursor] = useState<Cell>();

  // A link that was edited by hand can zoom to where there is nothing.
  const outside = !!flame && span !== 0 && (span < 0 || from < 0 || from + span > (flame.cells[0]?.width ?? 0));
  useLayoutEffect(() => {
    if (outside) amend({ [zoomKey]: "" });
  }, [outside]);

  const whole = span || flame?.cells[0]?.width || 1;
  const scale = (pane.width - 2 * margin) / whole;
  const first = around ? 1 : 0;
  const cells = useMemo(
    () =>
      flame?.cells.filter(
        (c) => c.depth >= first && c.left < from + whole && c.left + c.width > from && c.width * scale >= 0.5,
      ) ?? [],
    [flame, from, whole, scale],
  );
  const colours = useMemo(() => {
    const own = new Set(flame?.own);
    return flame?.names.map((name) => origin(own, name)) ?? [];
  }, [flame]);
  const labels = useMemo(() => (question.profile === "holders" && !tree ? lastSteps(flame?.names ?? []) : undefined), [flame]);
  const found = useMemo(() => (place.q ? flame?.names.map(matcher(place.q)) : undefined), [flame, place.q]);
  const rows = cells.reduce((deepest, cell) => Math.max(deepest, cell.depth - first + 1), 0);
  const height = Math.max(rows * rowHeight + 8, pane.height);
  const topOf = (cell: Cell) =>
    upwards ? height - (cell.depth - first + 1) * rowHeight : (cell.depth - first) * rowHeight + (around ? 0 : 8);
  useLayoutEffect(() => {
    if (upwards) reveal(pane, height, 0);
  }, [height]);

  const zoom = (cell: Cell) =>
    go({
      [zoomKey]: cell.depth <= first ? "" : [cell.left, cell.width, cell.depth - (cell.rest ? 1 : 0)].join("_"),
      ...(!around && { fn: flame?.names[cell.name] }),
    });
  const move = (key: string) => () => {
    const cell = cursor ? (neighbour(cells, cursor, key) ?? cursor) : cells[0];
    if (!cell) return;
    pane.ref.current?.focus(); // or Enter would press what has it
    setCursor(cell);
    reveal(pane, topOf(cell), rowHeight);
    if (!around) amend({ fn: flame?.names[cell.name] });
  };
  const reset = () => go({ ...unzoomed, ...(!around && { fn: "" }) });
  const arrows = { arrowup: move("parent"), arrowdown: move("child"), arrowleft: move("previous"), arrowright: move("next") };
  useKeys(upwards ? {} : { ...arrows, enter: () => cursor && zoom(cursor), escape: reset });

  const cellAt = (event: MouseEvent) => {
    const [x, y] = pointIn(pane, event);
    return cells.find((cell) => topOf(cell) <= y && y < topOf(cell) + rowHeight && holds(cell, from + (x - margin) / scale));
  };

  const label = (pen: Pen, of: Flame, cell: Cell, x: number, y: number, width: number, alpha: number) => {
    pen.globalAlpha = alpha;
    pen.fillStyle = palette(cell.rest ? "faint" : "ink");
    const name = labels?.[cell.name] ?? short(nameOf(of, cell));
    // In a narrow box, the function's own name says more than the start of its package's.
    const bare = labels ? name : name.replace(/^[\w.]*?\.(\(.*?\)\.)?(?=\D)/, "");
    fit(pen, pen.measureText(name).width > width - 9 ? bare : name, x + 5, y + rowHeight / 2, width - 9);
    const figure = of.diff ? cost(of, cell.value - (cell.base ?? 0)) : share(of, cell.share);
    if (width > 120 && width > pen.measureText(name + figure).width + 30) {
      pen.globalAlpha *= 0.7;
      pen.fillText(figure, x + width - 5 - pen.measureText(figure).width, y + rowHeight / 2);
    }
  };

  const draw = (pen: Pen) => {
    if (!flame) return;
    for (const cell of cells) {
      const y = topOf(cell);
      if (y + rowHeight < pane.top || y > pane.top + pane.height) continue;
      const x = margin + Math.max(cell.left - from, 0) * scale;
      const end = margin + Math.min(cell.left + cell.width - from, whole) * scale;
      const width = end - x > 3 ? end - x - 1 : end - x;
      const fill = (colour: string, alpha: number) => {
        pen.globalAlpha = alpha;
        pen.fillStyle = palette(colour);
        // Most boxes of a large graph are slivers, and a path takes several times as long to fill.
        if (width <= 6) return pen.fillRect(x, y, width, rowHeight - 1);
        pen.beginPath();
        pen.roundRect(x, y, width, rowHeight - 1, 3);
        pen.fill();
      };
      const strength = found ? (found[cell.name] ? 1 : 0.35) : cell.depth < zoomDepth ? 0.5 : 1;
      const growth = (cell.value - (cell.base ?? 0)) / (cell.width || 1);
      if (found?.[cell.name]) fill("found", 1);
      else if (flame.diff) {
        fill("runtime", strength);
        fill(growth > 0 ? "more" : "less", strength * Math.abs(growth) ** 0.75);
      } else fill(cell.name < 0 ? "rest" : (colours[cell.name] ?? ""), strength);

      if (width >= narrowestLabel) label(pen, flame, cell, x, y, width, Math.max(strength, 0.6));
      if (cell === hover?.cell || (cell.depth === cursor?.depth && cell.left === cursor.left)) {
        pen.globalAlpha = 1;
        pen.strokeStyle = palette("text");
        pen.lineWidth = 1.5;
        pen.strokeRect(x, y, width, rowHeight - 1);
      }
    }
  };

  return (
    <div
      role="application"
      aria-label={around ? `Flame graph of the ${tree}` : "Flame graph"}
      class={`fill flame ${tree} ${hover ? "pointing" : ""}`}
      data-boxes={cells.length}
      onMouseMove={(event) => {
        const cell = cellAt(event);
        setHover(cell && { cell, event });
      }}
      onMouseLeave={() => setHover(undefined)}
      onClick={(event) => {
        const cell = cellAt(event);
        setHover(undefined);
        setCursor(cell);
        if (cell) zoom(cell);
      }}
    >
      {!upwards && <Doubts profile={flame} />}
      {flame?.capped && (
        <p class="warning">The deepest boxes are left out, as there are too many to draw. Zoom in to see them.</p>
      )}
      {around && <span class="caption">{upwards ? "Callers" : "Callees"}</span>}
      <Surface
        pane={pane}
        height={height}
        label="Flame graph. The Top view has the same figures as a table."
        draw={draw}
        secondary={upwards}
      />
      {!flame ? <Pending reply={reply} /> : !flame.cells[0]?.width && !around && <NoSamples profile={flame} />}
      {flame && hover && (
        <Tip at={hover.event}>
          <Details flame={flame} cell={hover.cell} tree={tree} />
        </Tip>
      )}
      <div class="spoken" aria-live="polite">
        {flame && cursor && <Details flame={flame} cell={cursor} tree={tree} />}
      </div>
    </div>
  );
}

/** Searches the boxes of an exported graph, which lacks those that were too narrow. */
function searchBoxes(flame: Flame, search: string): Answers["search"] {
  const found = flame.names.map(matcher(search));
  let [end, value, part] = [0, 0, 0];
  for (const cell of flame.cells.filter((c) => found[c.name]).sort((a, b) => a.left - b.left || a.depth - b.depth)) {
    if (cell.left < end) continue; // it lies within a match that has been counted
    [end, value, part] = [cell.left + cell.width, value + cell.value - (cell.base ?? 0), part + cell.share];
  }
  return { ...flame, names: flame.names.filter((_, i) => found[i]), value, share: part };
}

function Matches({ session, place }: ViewProps) {
  const question = place.q ? chosen(session, place) : undefined;
  const served = useAnswer("search", question && !exported ? { ...question, q: place.q } : undefined).data;
  const flame = useAnswer("flame", exported && question).data;
  const data = served ?? (flame && searchBoxes(flame, place.q ?? ""));
  return data ? (
    <span class="faint matches" role="status">
      {data.names.length === 0
        ? "No function matches"
        : `${plural(data.names.length, "function")}, ${cost(data, data.value)}, ${share(data, data.share)}`}
    </span>
  ) : null;
}

export function FlameView(props: ViewProps) {
  const { session, place } = props;
  // A graph's cursor means nothing in another.
  const shape = encode({ ...chosen(session, place), mode: place.mode, fn: place.mode === "around" ? place.fn : "" });
  return (
    <>
      <Toolbar {...props}>
        <Choice
          label="Shape"
          options={{ "": "Top down", inverted: "Inverted", around: "Callers and callees" }}
          value={place.mode}
          onPick={(mode) => go({ mode })}
        />
        <Search place={place} of="functions" />
        <Matches {...props} />
        {(place.zoom || place.callers) && (
          <button type="button" onClick={() => go(unzoomed)}>
            Zoom out
          </button>
        )}
      </Toolbar>
      {place.mode !== "around" ? (
        <Graph {...props} key={shape} tree={place.mode === "inverted" ? "inverted" : ""} />
      ) : place.fn ? (
        ["callers", "callees"].map((tree) => <Graph {...props} key={tree + shape} tree={tree} />)
      ) : (
        <div class="fill">
          <Empty title="Choose a function">
            Click one in the top-down graph, the call graph or the table, and come back here.
          </Empty>
        </div>
      )}
      <Footer {...props} />
    </>
  );
}
