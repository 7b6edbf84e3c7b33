// The results that commands store. They come as they were written, so an empty list may be null.
import { type Reply, useAnswer } from "./api";
import type { Finding, Warning } from "./model";

interface Results {
  fix: FixReport;
  proof: Proof;
  tune: Tuning;
  benchmarks: Benchmarks;
  load: Load;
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

export interface Counterexample {
  input: string;
  before: string;
  after: string;
  observed?: string;
  line?: number;
  test?: string;
}

export interface Line {
  file: string;
  line: number;
}

export interface Check {
  kind: string;
  status: string;
  package?: string;
  function: string;
  name?: string;
  message?: string;
  output?: string;
  counterexample?: Counterexample;
  lines?: Line[];
  covered?: Line[];
  calls?: { recorded: number; generated: number; fuzzed: number; through?: string[]; effect?: string };
  count?: number;
  loss?: { bound_percent: number | null; limit_percent: number };
}

export interface Proof {
  verdict: string;
  base: string;
  summary: string;
  checks: Check[] | null;
  benchmarks: Benchmark[] | null;
  edits?: (Line & { verdict: string; message: string })[] | null;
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

export type Percentiles = Record<"min" | "p50" | "p90" | "p99" | "p999" | "max", number>;

export interface Load {
  connections: number;
  scheduled_rate?: number;
  duration_ns: number;
  requests: number;
  failed: number;
  error_rate: number;
  rate: number;
  latency_ns: Percentiles;
  service_ns: Percentiles;
  statuses: { status: number; count: number }[] | null;
  error_kinds: { kind: string; count: number; example: string }[] | null;
  histogram: { low_ns: number; high_ns: number; count: number; share: number }[] | null;
  series: (Record<`${"start" | "p50" | "p99" | "max"}_ns`, number> & { requests: number; failed: number })[] | null;
  checks?: { name: string; limit: string; measured: string; passed: boolean }[];
  ramp?: { rate: number; steps: { scheduled_rate: number; rate: number; p99_ns: number; error_rate: number; passed: boolean }[] };
  warnings: Warning[] | null;
}
