import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { usePalette } from "../theme";
import { useSize } from "./surface";

export interface Axis {
  label: string;
  format: (value: number) => string;
  describe?: (value: number) => string; // for the legend, if not as format does
  log?: boolean;
  floating?: boolean; // it need not start at zero
  binary?: boolean; // ticks at powers of two, for bytes
  ticks?: number[];
  max?: number;
}

export interface Series {
  label: string;
  colour: string;
  values: (number | null)[];
  shape?: "area" | "dashed" | "dots" | "marked" | "bars";
}

interface Props {
  x: Axis & { values: number[] };
  y: Axis;
  series: Series[];
  shaded?: [from: number, to: number][];
  marks?: [at: number, label: string][];
  height?: number;
}

const wholeSteps = Array.from({ length: 16 }, (_, i) => [10 ** i, 2 * 10 ** i, 5 * 10 ** i]).flat();
const powersOfTwo = Array.from({ length: 50 }, (_, i) => 2 ** i);

/** A chart with a legend that follows the pointer. Dragging zooms it, and a double click undoes that. */
export function Chart(props: Props) {
  const { x, y, series, shaded, marks = [], height = 220 } = props;
  const ref = useRef<HTMLDivElement>(null);
  const { width } = useSize(ref);
  const palette = usePalette();
  useLayoutEffect(() => {
    if (!ref.current || width === 0) return;
    const font = `12px ${getComputedStyle(ref.current).fontFamily}`;
    const axis = (a: Axis & { values?: number[] }): uPlot.Axis => ({
      font,
      stroke: palette("faint"),
      grid: { stroke: palette("grid"), width: 1 },
      ticks: { show: false },
      values: (_, ticks) => ticks.map((tick) => (tick === null ? "" : a.format(tick))),
      ...(a.log && { filter: (_, ticks) => ticks.map((tick) => (Number.isInteger(Math.log10(tick)) ? tick : null)) }),
      ...(a.values?.every(Number.isInteger) && { incrs: wholeSteps }),
      ...(a.binary && { incrs: powersOfTwo }),
      ...(a.ticks && { splits: () => a.ticks ?? [], filter: (_, ticks) => ticks }),
    });
    const line = (s: Series): uPlot.Series => ({
      label: s.label,
      stroke: palette(s.colour),
      width: s.shape === "bars" ? 0 : 2,
      value: (_, v) => (v === null ? "" : y.format(v)),
      points: { show: s.shape === "dots" || s.shape === "marked" || x.values.length === 1, size: 7, fill: palette(s.colour) },
      spanGaps: s.shape === "marked",
      ...(s.shape === "area" && { fill: `${palette(s.colour)}30` }),
      ...(s.shape === "dashed" && { dash: [6, 4] }),
      ...(s.shape === "dots" && { paths: () => null }),
      ...(s.shape === "bars" && { fill: palette(s.colour), paths: uPlot.paths.bars?.({ size: [0.8, 6, 2] }) }),
    });
    const shade = (plot: uPlot) => {
      const { left, top, width: room, height: tall } = plot.bbox;
      plot.ctx.fillStyle = `${palette("collector")}38`;
      for (const [from, to] of shaded ?? []) {
        const start = Math.max(plot.valToPos(from, "x", true), left);
        const end = Math.min(plot.valToPos(to, "x", true), left + room);
        if (end >= start) plot.ctx.fillRect(start, top, Math.max(end - start, 1), tall);
      }
    };
    const mark = (plot: uPlot) => {
      const { ctx, bbox } = plot;
      ctx.font = font.replace("12", `${12 * devicePixelRatio}`);
      ctx.fillStyle = palette("text");
      const middle = plot.posToVal(plot.over.clientWidth / 2, "x");
      ctx.textBaseline = "top";
      // Each label has a row above the curves, and no later line crosses it.
      const rows = [...marks].sort((a, b) => Math.abs(b[0] - middle) - Math.abs(a[0] - middle));
      rows.forEach(([at, label], i) => {
        const position = plot.valToPos(at, "x", true);
        const early = position < bbox.left + bbox.width / 2;
        ctx.textAlign = early ? "left" : "right";
        const line = bbox.top + (2 + 16 * i) * devicePixelRatio;
        ctx.fillRect(position, line, 1, bbox.top + bbox.height - line);
        ctx.fillText(label, position + (early ? 6 : -6), line);
      });
    };
    const marked = marks.map(([at]) => at);
    const plot = new uPlot(
      {
        width,
        height,
        padding: [10, 28, 0, 0],
        scales: {
          x: {
            time: false,
            distr: x.log ? 3 : 1,
            ...(x.log && { range: (_, low, high) => [low / 1.15, high * 1.15] }),
            ...(marks.length > 0 && {
              range: (_, low, high) => [Math.min(low, ...marked) * 0.9, Math.max(high, ...marked) * 1.03],
            }),
          },
          y: y.log
            ? { distr: 3 }
            : y.floating
              ? {}
              : { range: (_, __, high) => [0, y.max ?? (high * (1.08 + 0.1 * marks.length) || 1)] },
        },
        axes: [
          { ...axis(x), size: 30, space: 80 },
          { ...axis(y), size: 68 },
        ],
        series: [{ label: x.label, value: (_, v) => (v === null ? "" : (x.describe ?? x.format)(v)) }, ...series.map(line)],
        cursor: { y: false },
        hooks: { drawAxes: [shade], draw: [mark] },
      },
      [x.values, ...series.map((s) => s.values)],
      ref.current,
    );
    return () => plot.destroy();
  }, [width, palette, JSON.stringify(props)]);
  return <div class="chart" ref={ref} role="img" aria-label={`${y.label} against ${x.label}`} />;
}
