// The results that commands store. They come as they were written, so an empty list may be null.
import type { Difference, Finding, Warning } from "./model";

export interface Results {
  fix: FixReport;
  proof: Proof;
  bisect: Bisection;
  tune: Tuning;
  benchmarks: Benchmarks;
  load: Load;
}

export interface Change {
  percent: number | null;
  low: number | null;
  high: number | null;
  verdict: string;
}

export interface Figure {
  unit?: string;
  before: number;
  after: number;
  change?: Change;
}

export interface Measurement {
  package?: string;
  name: string;
  before_ns: number;
  after_ns: number;
  change: Change;
  effect: string;
  allocations?: Figure;
  memory?: Figure;
  more_memory?: boolean;
  failure?: string;
  broken?: boolean;
  edited?: boolean;
}

export interface Rewrite extends Line {
  rule: string;
  function: string;
  change: string;
  status: string;
  reason: string;
  measured: Measurement[] | null;
  together: number;
  check?: Check;
  id?: string;
  assumption?: string;
  patch?: string;
  proof?: Check[] | null;
  attempt?: { output?: string; files: string[] | null };
}

export interface FixReport {
  fixes: Rewrite[] | null;
  confirmed: Measurement[] | null;
  checks: string[] | null;
  proof?: Check[] | null;
  suggestions?: Rewrite[] | null;
  declined?: (Line & { rule: string; function: string; share: number; reason: string })[] | null;
  cold: number;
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
  calls?: { recorded: number; generated: number; fuzzed: number; through?: string[]; effect?: string; argument?: string };
  count?: number;
}

export interface Proof {
  verdict: string;
  base: string;
  summary: string;
  checks: Check[] | null;
  measured: Measurement[] | null;
  edits?: (Line & { function: string; check: Check })[];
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
  paired?: number; // the base's median with the change applied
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

/** The lines that a regression came from. */
export interface Origin {
  name: string;
  cpu?: Difference;
  allocations?: Difference;
}

export interface Commit {
  id: string;
  subject: string;
  author: string;
  date: string;
}

export interface Culprit extends Commit {
  benchmarks: { name: string; before_ns: number; after_ns: number; change: Change }[];
  range?: { cause: string; count: number; commits: Commit[] };
  merge?: Commit;
  only_tests?: boolean;
  origin?: Origin;
}

export interface Bisection {
  verdict: string;
  good: Commit;
  bad: Commit;
  count: number;
  commits: Culprit[] | null;
  benchmarks: Benchmark[] | null;
  measurements:
    | ({ purpose: string; name: string; change: Change } & Record<"from" | "to", Commit & { position: number }>)[]
    | null;
  skipped: (Commit & { cause: string; message?: string })[] | null;
  warnings: Warning[] | null;
}

export interface Regression {
  name: string;
  unit: string;
  change: Change;
}

export interface Benchmarks {
  benchmarks: Benchmark[] | null;
  geomeans: { package: string; unit: string; change: Change }[] | null;
  paired: boolean;
  margin_percent: number;
  base?: string;
  gate?: { limit_percent: number; regressions: Regression[] | null; undecided?: Regression[] | null; unsure: number };
  unmeasured?: { name: string }[];
  origin?: Origin;
  incomplete: boolean;
  scaling: { name: string; procs: number[]; speedups: number[]; serial_share: number; negative: boolean }[] | null;
  growth: { name: string; order: string; sizes: number[]; times_ns: number[] }[] | null;
  rivalries: { first: string; second: string; crossings: number[] | null }[] | null;
  warnings: Warning[] | null;
}

export type Percentiles = Record<"count" | "min" | "p50" | "p90" | "p99" | "p999" | "max", number>;

export interface Load {
  connections: number;
  scheduled_rate?: number;
  duration_ns: number;
  requests: number;
  failed: number;
  unsent: number;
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
