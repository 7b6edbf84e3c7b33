// Quantities, written as package unit writes them in the terminal.
import type { Measure } from "./model";
import type { Change } from "./results";

function decimal(value: number, places: number): string {
  const scale = 10 ** places;
  return `${(Math.sign(value) * Math.round(Math.abs(value) * scale)) / scale + 0}`;
}

function scaled(value: number, step: number, units: string[]): string {
  let [v, unit] = [value, 0];
  for (; unit < units.length - 1 && Math.abs(v) >= step - 0.5; unit++) v /= step;
  const size = Math.abs(v);
  return `${decimal(v, size < 9.995 ? 2 : size < 99.95 ? 1 : 0)} ${units[unit]}`.trim();
}

export const duration = (ns: number) => (ns === 0 ? "0" : scaled(ns, 1000, ["ns", "µs", "ms", "s"]));
export const bytes = (n: number) => (n === 0 ? "0" : scaled(n, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]));
export const count = (n: number) => scaled(n, 1000, ["", "k", "M", "G", "T"]);
export const plural = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`;

export function percent(share: number): string {
  const p = share * 100;
  if (p > 0 && p < 0.05) return "<0.1%";
  if (p >= 99.5 && p < 100) return ">99%";
  return `${decimal(p, Math.abs(p) < 9.95 ? 1 : 0)}%`;
}

/** A figure of a profile. */
export function value(measure: Measure, v: number): string {
  const { base, size } = measure.scale;
  return base === "nanoseconds" ? duration(v * size) : base === "bytes" ? bytes(v * size) : `${v}`;
}

const plus = (v: number, text: string) => (v > 0 && !text.startsWith("<") ? `+${text}` : text);

/** A figure or a share of a profile, with its sign if the profile is a difference. */
export const cost = (measure: Measure, v: number) => (measure.diff ? plus(v, value(measure, v)) : value(measure, v));
export const share = (measure: Measure, s: number) => (measure.diff ? plus(s, percent(s)) : percent(s));

/** A figure of a benchmark, by its unit as go test prints it. */
export function metric(unit: string, v: number): string {
  if (/(^|-)ns\/op$/.test(unit)) return duration(v);
  return unit === "B/op" || unit.endsWith("-bytes") ? bytes(v) : count(v);
}

export const signed = (p: number | null) => (p === null ? "∞" : `${plus(p, p.toFixed(1))}%`);

export const interval = (c: Change) =>
  c.low === null || c.high === null ? "too few runs for an interval" : `${signed(c.low)} to ${signed(c.high)}`;

export const date = (iso: string) => new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A function's name without its package's path. */
export function short(name: string): string {
  const end = name.search(/[([ ]|$/);
  return name.slice(name.lastIndexOf("/", end) + 1);
}

export const position = (file: string, line?: number) => file.slice(file.search(/[^/\\]*$/)) + (line ? `:${line}` : "");
