// The results that commands store. They come as they were written, so an empty list may be null.
import { type Reply, useAnswer } from "./api";
import type { Finding, Warning } from "./model";

interface Results {
  fix: FixReport;
  tune: Tuning;
  benchmarks: Benchmarks;
}

export const useResult = <V extends keyof Results>(view: V, run?: string) =>
  useAnswer("result", { run, view }) as Reply<Results[V]>;

export interface Change {
  percent: number | null;
  low: number | null;
  high: number | null;
  verdict: string;
}

export interface Measurement {
  name: string;
  before_ns: number;
  after_ns: number;
  change: Change;
  effect: string;
  allocations?: { before: number; after: number };
  failure?: string;
}

export interface FixReport {
  fixes:
    | {
        rule: string;
        file: string;
        line: number;
        function: string;
        change: string;
        status: string;
        reason: string;
        measured: Measurement[] | null;
        together: number;
      }[]
    | null;
  confirmed: Measurement[] | null;
  checks: string[] | null;
  remaining: Finding[] | null;
  patch: string;
  written: boolean;
  warnings: Warning[] | null;
}

export interface Trial {
  label: string;
  status: string;
  runs: number;
  time_ns: number;
  cpu_ns: number;
  peak_memory_bytes: number;
  time_change_percent: number;
  cpu_change_percent: number;
  fits: boolean;
  chosen: boolean;
}

export interface Tuning {
  max_memory_bytes?: number;
  trials: Trial[];
  recommended: { env: Record<string, string>; label: string; reason: string; fits: boolean; time?: Change; cpu?: Change };
  pgo?: { time: Change; problem?: string };
  warnings: Warning[] | null;
}

export interface Sample {
  label: string;
  n: number;
  median: number;
  low: number | null;
  high: number | null;
  values?: number[] | null;
}

export interface Metric {
  unit: string;
  samples: Sample[];
  change?: Change;
}

export interface Benchmark {
  package: string;
  name: string;
  metrics: Metric[] | null;
  failures?: { label: string; message: string }[];
}

export interface Benchmarks {
  benchmarks: Benchmark[] | null;
  geomeans: { package: string; unit: string; change: Change }[] | null;
  paired: boolean;
  margin_percent: number;
  base?: string;
  scaling: { name: string; procs: number[]; speedups: number[]; serial_share: number; negative: boolean }[] | null;
  growth: { name: string; order: string; sizes: number[]; times_ns: number[] }[] | null;
  rivalries: { first: string; second: string; crossings: number[] | null }[] | null;
  warnings: Warning[] | null;
}
