// The JSON of the Go types that the server answers with, as far as the page reads it.

export interface Warning {
  kind: string;
  message: string;
}

export interface Session {
  id: string;
  title: string;
  run?: Run;
  details: string[];
  views: string[];
  profiles: { kind: string; types: string[] }[];
}

export interface Run {
  id: string;
  name: string;
  command_line: string;
  created: string;
  revision: string;
  bytes: number;
  profiled: boolean;
}

export interface Finding {
  kind: string;
  file: string;
  line: number;
  function: string;
  share: number;
  cost?: string;
  summary: string;
  reason: string;
  advice: string;
  source?: string;
  notes?: string[];
  sites?: { role: string; file: string; line: number; function: string; share?: number }[];
  fix?: string;
}

export interface Evidence {
  function?: string;
  profile?: string;
  type?: string;
  lines: { line: number; source: string }[];
  moment?: Moment;
}

export interface Report {
  exit_status: number;
  totals?: { wall_ns: number; cpu_ns: number; allocations: number; allocated_bytes: number; peak_memory_bytes: number };
  trace?: Trace;
  gc?: Collector;
  programs?: { name: string; processes: number; cpu_ns: number; go_version?: string }[];
  wall_clock?: WallClock;
  suite?: Suite;
  holders?: Holder[];
  grown?: Holder[];
  snapshot?: Amount & { attributed_bytes: number; paused_ns: number; growth?: Amount; interval_ns?: number };
  tail?: { verdict: string };
  findings: Finding[];
  evidence: Evidence[];
  omitted: number;
  verdict?: string;
  basis?: string;
  warnings: Warning[];
}

export interface Suite {
  elapsed_ns: number;
  tests: {
    package: string;
    name: string;
    wall_ns: number;
    share: number;
    activities: Record<string, number>;
    parallel: boolean;
    obstacle?: { call?: string; variable?: string };
  }[];
  savings: { package: string; tests: string[] }[];
}

export interface Amount {
  bytes: number;
  objects: number;
}

export interface Holder extends Amount {
  path: string;
  root: string;
  type?: string;
  elements?: number;
  goroutines?: number;
  growth?: Amount;
  mostly?: { path: string; bytes: number };
  unused_bytes?: number;
  also_held_by?: string;
  allocated?: { file: string; line: number }[];
}

/** A way to spend time, at a line of the user's if any accounts for it. */
export interface Activity {
  state: string;
  file?: string;
  line?: number;
  function?: string;
  callee?: string;
}

export interface WallLine extends Activity {
  time_ns: number;
  share: number;
  behind?: WallLine[];
}

export interface WallClock {
  view: "requests" | "main" | "goroutines";
  traced_ns: number;
  requests?: number;
  total_ns: number;
  lines: WallLine[];
  tail?: { requests: number; slow_ns: number; median_ns: number; lines: (Activity & { slow_ns: number; median_ns: number })[] };
}

export interface Latency {
  count: number;
  total_ns: number;
  p50_ns: number;
  p90_ns: number;
  p99_ns: number;
  max_ns: number;
}

export interface Trace {
  duration_ns: number;
  gomaxprocs: number;
  parallelism: number;
  serial_share: number;
  idle_share: number;
  goroutines: number;
  peak_goroutines: number;
  scheduler_delay: Latency;
  groups: { name: string; file: string; line: number; count: number; time_ns: Record<string, number> }[];
  pauses: (Latency & { name: string })[];
  tasks: (Latency & { name: string })[];
  regions: (Latency & { name: string })[];
}

export interface Collector {
  source?: string;
  duration_ns: number;
  cycles: number;
  forced: number;
  cpu_share: number;
  assist_share: number;
  pauses: Omit<Latency, "p90_ns">;
  mutator_utilisation: { window_ns: number; minimum: number }[];
  allocated_bytes: number;
  allocated_bytes_per_second: number;
  peak_live_bytes: number;
  limit_bytes?: number;
  growing: boolean;
  thrashing: boolean;
  memory?: Record<`${"total" | "live" | "headroom" | "stacks" | "runtime" | "other"}_bytes`, number> & { resident: boolean };
  course: { at_ns: number; live_bytes: number; goal_bytes: number }[];
  processes?: Collector[];
}

export interface Measure {
  type: string;
  total: number;
  diff?: boolean;
  scale: Scale;
}

/** How many of a base unit, such as "nanoseconds", a profile's own unit is. */
export interface Scale {
  base: string;
  size: number;
}

export interface CostChange {
  before: number;
  after: number;
  delta: number;
  clear: boolean;
}

export interface LineChange extends CostChange {
  function: string;
  file?: string;
  line?: number;
  in_base?: boolean;
  source?: string;
  callee?: string;
}

export interface Difference extends CostChange {
  type: string;
  unit: string;
  per_operation: boolean;
  lines: LineChange[] | null;
}

export interface Comparison {
  base: string;
  differences: (Difference & { profile: string; benchmark?: string })[];
  scales: Scale[];
  warnings: Warning[];
}

export interface Profiled extends Measure {
  title: string;
  own: string[];
  warnings: Warning[] | null;
}

export interface Cost {
  flat: number;
  cum: number;
  flat_share: number;
  cum_share: number;
}

export interface Node extends Cost {
  function: string;
  file?: string;
  line?: number;
  in_base?: boolean;
  inlined?: string;
}

export interface Cell {
  name: number;
  depth: number;
  left: number;
  width: number;
  value: number;
  self?: number;
  base?: number;
  share: number;
  rest?: number;
}

export interface Flame extends Profiled {
  names: string[];
  cells: Cell[];
  capped?: boolean;
}

export interface Graph extends Profiled {
  Nodes: Node[];
  Edges: { Caller: number; Callee: number; Value: number; Share: number; Inlined: boolean; Indirect: boolean }[];
  Omitted: number;
}

export interface Line extends Cost {
  line: number;
  in_base?: boolean;
  source: string;
  decisions: { kind: string; detail: string }[];
}

export interface Instruction extends Cost {
  address: number;
  text: string;
  file: string;
  line: number;
}

export interface Lane {
  id: string;
  section?: string;
  kind: "count" | "heap" | "pauses" | "processor" | "band" | "row";
  name: string;
  note?: string;
  colour?: number;
  rows?: Lane[];
}

export interface Span {
  start: number;
  end: number;
  site: number;
  id?: number;
  waker?: number;
}

export interface Moment extends Span {
  lane: string;
}

export interface Strip {
  spans?: Span[];
  levels?: Record<string, number[]>;
  peak?: number;
}

export interface Style {
  name: string;
  state?: string;
  colour: number;
  on_processor: number;
}

export interface Tile {
  from: number;
  to: number;
  columns: number;
  lanes: Record<string, Strip>;
  styles: Record<number, Style>;
}

export interface Frame {
  function: string;
  file: string;
  line: number;
  own?: boolean;
}

export interface Site extends Style {
  stack?: Frame[];
  created?: Frame[];
  last?: boolean;
  wait?: string;
  waited_at?: Frame[];
  waker?: Frame[];
}
