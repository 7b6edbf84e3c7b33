// Quantities, written as package unit writes them in the terminal.
import type { Measure, Scale } from "./model";
import type { Change } from "./results";

function decimal(value: number, places: number): string {
  const scale = 10 ** places;
  return `${(Math.sign(value) * Math.round(Math.abs(value) * scale)) / scale + 0}`;
}

function scaled(value: number, step: number, units: string[], digits = 3): string {
  let [v, unit] = [value, 0];
  for (; unit < units.length - 1 && Math.abs(v) >= step - 0.5; unit++) v /= step;
  const size = Math.abs(v);
  return `${decimal(v, digits - (size < 9.995 ? 1 : size < 99.95 ? 2 : 3))} ${units[unit]}`.trim();
}

const times = ["ns", "µs", "ms", "s"];
const sizes = ["B", "KiB", "MiB", "GiB", "TiB"];
const counts = ["", "k", "M", "G", "T"];

export const duration = (ns: number) => (ns === 0 ? "0" : scaled(ns, 1000, times));
export const bytes = (n: number) => (n === 0 ? "0" : scaled(n, 1024, sizes));
export const count = (n: number) => scaled(n, 1000, counts);
export const plural = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`;

/** Like plural, for a count that may be large. */
export const counted = (n: number, noun: string) => (n === 1 ? `1 ${noun}` : `${count(n)} ${noun}s`);

export function percent(share: number): string {
  const p = share * 100;
  if (p > 0 && p < 0.05) return "<0.1%";
  if (p >= 99.5 && p < 100) return ">99%";
  return `${decimal(p, Math.abs(p) < 9.95 ? 1 : 0)}%`;
}

export const quantity = ({ base, size }: Scale, v: number) =>
  base === "nanoseconds" ? duration(v * size) : base === "bytes" ? bytes(v * size) : decimal(v, 2);

/** A figure of a profile. */
export const value = (measure: Measure, v: number) => quantity(measure.scale, v);

const plus = (v: number, text: string) => (v > 0 && !text.startsWith("<") ? `+${text}` : text);

/** A figure or a share of a profile, with its sign if the profile is a difference. */
export const cost = (measure: Measure, v: number) => (measure.diff ? plus(v, value(measure, v)) : value(measure, v));
export const share = (measure: Measure, s: number) => (measure.diff ? plus(s, percent(s)) : percent(s));

/** A figure of a benchmark, by its unit as go test prints it, to the four digits of whet bench. */
export function metric(unit: string, v: number): string {
  const [name = "", per] = unit.split("/");
  const last = name.split("-").at(-1) ?? "";
  const nanoseconds = { ns: 1, sec: 1e9 }[last];
  const size = { B: 1, bytes: 1, MB: 1e6 }[last];
  if (nanoseconds) return scaled(v * nanoseconds, 1000, times, 4);
  return size ? scaled(v * size, 1024, sizes, 4) + (per === "s" ? "/s" : "") : scaled(v, 1000, counts, 4);
}

/** Names a benchmark's unit for a heading, where the figures carry their own scale. */
export const unitName = (unit: string) => (unit === "MB/s" ? "throughput" : unit.replace(/(^|-)ns\/op$/, "$1time/op"));

export const signed = (p: number | null) => (p === null ? "∞" : `${plus(p, p.toFixed(1))}%`);

export function interval(c: Change): string {
  if (c.percent === null) return "the base is zero";
  if (c.low === null || c.high === null) return "too few runs for an interval";
  return c.low === c.high ? "exact" : `${signed(c.low)} to ${signed(c.high)}`;
}

export const date = (iso: string) => new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A function's name without its package's path. */
export function short(name: string): string {
  const end = name.search(/[([ ]|$/);
  return name.slice(name.lastIndexOf("/", end) + 1);
}

export const position = (file: string, line?: number) => file.slice(file.search(/[^/\\]*$/)) + (line ? `:${line}` : "");
