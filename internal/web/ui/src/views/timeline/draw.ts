import { bytes, count, duration, short } from "../../format";
import type { Lane, Moment, Span, Strip, Tile } from "../../model";
import { fit, type Pen } from "../../parts/surface";
import type { Palette } from "../../theme";
import { activity, collector, colours } from "./colours";

/** The width of the lanes' names, which in a narrow window give way to the spans. */
export const gutterOf = (width: number) => Math.min(240, Math.round(width * 0.36));

export interface Placed {
  lane: Lane;
  top: number;
  height: number;
  heading?: string;
  parent?: Lane;
}

export const headingHeight = 24;
const heights = { count: 46, heap: 46, pauses: 30, processor: 26, band: 38, row: 22 };

/** Stacks the lanes, with the rows of those that are open. */
export function place(lanes: Lane[], open: string[]): Placed[] {
  let top = 0;
  const put = (lane: Lane, height: number, more: Partial<Placed>) => {
    top += height;
    return { lane, top: top - height, height, ...more };
  };
  return lanes.flatMap((lane, i) => {
    const heading = lane.section !== lanes[i - 1]?.section ? lane.section : undefined;
    if (heading) top += headingHeight;
    const own = put(lane, heights[lane.kind], { heading });
    return [
      own,
      ...(open.includes(lane.id) ? (lane.rows ?? []) : []).map((row) => put(row, row.kind === "row" ? 18 : 30, { parent: lane })),
    ];
  });
}

/** A stretch of time, and the room that it has. */
export interface Scale {
  from: number;
  to: number;
  width: number;
  gutter: number; // the part of the width that the names take
}

export const xOf = (s: Scale, time: number) => s.gutter + ((time - s.from) / (s.to - s.from)) * (s.width - s.gutter);
export const timeOf = (s: Scale, x: number) => s.from + ((x - s.gutter) / (s.width - s.gutter)) * (s.to - s.from);

function ticks(s: Scale): number[] {
  const least = Math.max(((s.to - s.from) * 110) / Math.max(s.width - s.gutter, 1), 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((n) => n * power >= least) ?? 10);
  const times = [];
  for (let time = Math.ceil(s.from / step) * step; time <= s.to; time += step) times.push(time);
  return times;
}

/** Writes a time with as many digits as tell it from one that is a step away. */
export function instant(time: number, step: number): string {
  const [size, unit] = time >= 1e9 ? [1e9, "s"] : time >= 1e6 ? [1e6, "ms"] : [1e3, "µs"];
  return time === 0
    ? "0"
    : `${(time / size).toFixed(Math.min(Math.max(Math.ceil(Math.log10(size / step) - 1e-9), 0), 9))} ${unit}`;
}

export function drawAxis(pen: Pen, palette: Palette, s: Scale, length: number) {
  const times = ticks(s);
  pen.fillStyle = palette("faint");
  for (const time of times) {
    pen.fillRect(Math.round(xOf(s, time)), 10, 1, 18);
    pen.fillText(instant(time, (times[1] ?? 1) - (times[0] ?? 0)), xOf(s, time) + 5, 18);
  }
  fit(pen, `${duration(s.to - s.from)} of ${duration(length)}`, 18, 18, s.gutter - 22);
  const whole = { ...s, from: 0, to: length };
  pen.fillStyle = palette("grid");
  pen.fillRect(s.gutter, 0, s.width, 4);
  pen.fillStyle = palette("accent");
  pen.fillRect(Math.min(xOf(whole, s.from), s.width - 4), 0, Math.max(xOf(whole, s.to) - xOf(whole, s.from), 4), 4);
}

export interface Scene {
  pen: Pen;
  palette: Palette;
  scale: Scale;
  tile: Tile;
  selected?: Moment;
}

function edges(s: Scale, span: Span, least: number): [x: number, width: number] {
  const x = Math.max(xOf(s, span.start), s.gutter - 4);
  return [x, Math.max(Math.min(xOf(s, span.end), s.width + 4) - x, least)];
}

const visible = (s: Scale, spans: Span[] = []) => spans.filter((span) => span.end >= s.from && span.start <= s.to);

function drawSpans({ pen, palette, scale, tile }: Scene, { lane, top, height }: Placed, strip: Strip) {
  const onProcessor = lane.kind === "processor";
  for (const span of visible(scale, strip.spans)) {
    const style = tile.styles[span.site];
    const [x, width] = edges(scale, span, 0.75);
    const colour = colours[(onProcessor ? style?.on_processor : style?.colour) ?? 0] ?? "";
    pen.fillStyle = palette(colour);
    pen.fillRect(x, top + 2, width > 4 ? width - 0.75 : width, height - 3);
    if (width < 34 || !style) continue;
    pen.fillStyle = palette(colour === "running" || colour === "collector" ? "on-strong" : "ink");
    const label = onProcessor ? `${short(style.name)} G${span.id}` : style.state ? `G${span.id} ${style.state}` : style.name;
    fit(pen, label, Math.max(x, scale.gutter) + 4, top + height / 2 + 1, width - 12);
  }
}

/** Traces the tops of a tile's columns. */
function skyline({ pen, scale, tile }: Scene, levels: number[], { top, height }: Placed) {
  const [start, end] = [xOf(scale, tile.from), xOf(scale, tile.to)];
  const step = (end - start) / tile.columns;
  const first = Math.max(Math.floor((scale.gutter - start) / step), 0);
  const x = (column: number) => Math.min(Math.max(start + column * step, scale.gutter - 4), scale.width + 4);
  const bottom = top + height - 1;
  pen.beginPath();
  pen.moveTo(x(first), bottom);
  let i = first;
  for (; i < levels.length && x(i) < scale.width; i++) {
    const level = Math.min(levels[i] ?? 0, 1000);
    const y = bottom - (level && Math.max((level / 1000) * (height - 4), 1));
    pen.lineTo(x(i), y);
    pen.lineTo(x(i + 1), y);
  }
  pen.lineTo(x(i), bottom);
}

function drawLevels(scene: Scene, placed: Placed, { levels = {} }: Strip) {
  const { pen, palette } = scene;
  if (placed.lane.kind === "heap") {
    skyline(scene, levels[activity] ?? [], placed);
    pen.fillStyle = palette("library");
    pen.fill();
    skyline(scene, levels[collector] ?? [], placed);
    pen.strokeStyle = palette("collector");
    pen.stroke();
    return;
  }
  // Each layer is drawn from the ground up, over the taller ones behind it.
  let sums: number[] = [];
  const layers = Object.entries(levels).map(([colour, values]) => {
    sums = values.map((level, i) => level + (sums[i] ?? 0));
    return { colour: colours[Number(colour)] ?? "", sums };
  });
  for (const layer of layers.reverse()) {
    skyline(scene, layer.sums, placed);
    pen.fillStyle = palette(layer.colour);
    pen.fill();
  }
}

/** However brief, a pause has a mark, as tall as its length is near the longest. */
function drawPauses({ pen, palette, scale }: Scene, { top, height }: Placed, strip: Strip) {
  for (const span of visible(scale, strip.spans)) {
    const [x, width] = edges(scale, span, 2);
    const tall = width > 40 ? height - 3 : Math.max(Math.sqrt((span.end - span.start) / (strip.peak || 1)) * (height - 3), 3);
    pen.fillStyle = palette("pause");
    pen.fillRect(x, top + height - 1 - tall, width, tall);
    pen.fillStyle = palette("on-strong");
    if (width > 40) fit(pen, duration(span.end - span.start), Math.max(x, scale.gutter) + 4, top + height / 2 + 1, width - 8);
  }
}

/** What the top of a lane stands for. */
export function peakOf(lane: Lane, strip?: Strip): string {
  if (!strip?.peak || (lane.kind !== "count" && strip.peak === 1)) return "";
  return lane.kind === "heap" ? bytes(strip.peak) : lane.kind === "pauses" ? duration(strip.peak) : count(strip.peak);
}

export function drawLanes(scene: Scene, lanes: Placed[], top: number, height: number) {
  const { pen, palette, scale, tile, selected } = scene;
  pen.font = pen.font.replace("12px", "11px");
  pen.beginPath();
  pen.rect(scale.gutter, top, scale.width, height);
  pen.clip();
  pen.fillStyle = palette("grid");
  for (const time of ticks(scale)) pen.fillRect(Math.round(xOf(scale, time)), top, 1, height);

  for (const placed of lanes) {
    const strip = tile.lanes[placed.lane.id];
    pen.fillStyle = palette("grid");
    pen.fillRect(scale.gutter, placed.top + placed.height - 1, scale.width, 1);
    if (strip?.levels) drawLevels(scene, placed, strip);
    else if (strip) (placed.lane.kind === "pauses" ? drawPauses : drawSpans)(scene, placed, strip);
  }

  // A pause stops every lane, so a long one is drawn across them all.
  const long = 1e6;
  const pauses = tile.lanes.pauses;
  pen.fillStyle = `${palette("pause")}38`;
  for (const span of visible(scale, pauses?.spans)) {
    const [x, width] = edges(scale, span, 0);
    const length = span.end - span.start;
    if (width > 2 || (length >= long && length * 2 >= (pauses?.peak ?? 0))) pen.fillRect(x, top, Math.max(width, 2), height);
  }

  const home = lanes.find((placed) => placed.lane.id === selected?.lane);
  if (selected && home) {
    const [x, width] = edges(scale, selected, 2);
    pen.strokeStyle = palette("text");
    pen.lineWidth = 2;
    pen.strokeRect(x, home.top + 1, width, home.height - 2);
  }
}
