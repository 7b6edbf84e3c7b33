// What the server answers to each question.
import type {
  Comparison,
  Flame,
  Graph,
  Instruction,
  Lane,
  Line,
  Measure,
  Moment,
  Node,
  Profiled,
  Report,
  Run,
  Session,
  Site,
  Tile,
  Warning,
} from "./model";
import type { Metric } from "./results";

export interface Answers {
  session: Session;
  report: Report;
  comparison: Comparison;
  runs: { runs: Run[]; warnings: Warning[] };
  flame: Flame;
  search: Measure & { names: string[]; value: number; share: number };
  top: Profiled & { rows: Node[]; omitted: number; start: string };
  graph: Graph;
  source: Profiled & { functions: (Node & { source_found: boolean; lines: Line[] })[] };
  assembly: Profiled & { functions: (Node & { instructions: Instruction[] })[] };
  lanes: { duration: number; lanes: Lane[] };
  tile: Tile;
  span: Moment | null;
  goroutine: Moment;
  site: Site;
  pauses: { start: number; collector: number; other: number }[];
  cycles: [from: number, to: number][];
  result: unknown;
  history: { id: string; created: string; revision: string; metrics: Metric[] | null }[];
}
