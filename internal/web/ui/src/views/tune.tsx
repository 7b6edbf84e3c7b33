import { useResult } from "../api";
import { bytes, duration, interval, signed } from "../format";
import { Await, Badge, Card, Figures, Sheet, Table, type ViewProps, Warnings } from "../parts/basics";
import { Chart, type Series } from "../parts/chart";
import type { Change, Trial, Tuning } from "../results";

function TradeOff({ tuning }: { tuning: Tuning }) {
  const trials = tuning.trials.filter((t) => t.runs > 0).sort((a, b) => a.peak_memory_bytes - b.peak_memory_bytes);
  const series: Series[] = [
    { label: "Time", colour: "series-0", shape: "marked", values: trials.map((t) => t.time_ns) },
    { label: "CPU time", colour: "series-1", shape: "marked", values: trials.map((t) => t.cpu_ns) },
  ];
  const marks = trials
    .filter((t) => t.chosen || t === tuning.trials[0])
    .map((t): [number, string] => [t.peak_memory_bytes, t.label]);
  if (tuning.max_memory_bytes) marks.push([tuning.max_memory_bytes, "cap"]);
  return (
    <Card title="Time against memory" note="Each point is a setting that was measured.">
      <Chart
        x={{ label: "Peak memory", format: bytes, binary: true, values: trials.map((t) => t.peak_memory_bytes) }}
        y={{ label: "Time", format: duration }}
        series={series}
        marks={marks}
        height={260}
      />
    </Card>
  );
}

function standing(trial: Trial) {
  if (trial.status !== "measured") return <Badge tone="worse">{trial.status}</Badge>;
  return trial.chosen ? <Badge tone="better">recommended</Badge> : !trial.fits && <Badge>over or near the cap</Badge>;
}

export function Tune({ session, place }: ViewProps) {
  const figure = (label: string, change?: Change): [string, string, string] | undefined =>
    change && [label, signed(change.percent), interval(change)];
  return (
    <Await reply={useResult("tune", place.run)}>
      {(tuning) => {
        const best = tuning.recommended;
        const title = !best.fits
          ? "No setting fits"
          : Object.keys(best.env).length
            ? `Recommended: ${best.label}`
            : "Recommended: keep the defaults";
        return (
          <Sheet session={session}>
            <Warnings list={tuning.warnings} />
            <Card title={title} note={best.reason} />
            <Figures
              list={[
                figure("Time, measured afresh", best.time),
                figure("CPU time", best.cpu),
                figure("Time with PGO", tuning.pgo?.problem ? undefined : tuning.pgo?.time),
              ]}
            />
            <TradeOff tuning={tuning} />
            <Card title="Trials">
              <Table
                head={["Setting", ">Time", ">Change", ">CPU", ">Change", ">Peak memory", "~Standing"]}
                rows={tuning.trials.map((t, i) => {
                  const change = (p: number) => i > 0 && <span class="faint">{signed(p)}</span>;
                  const figures = [
                    duration(t.time_ns),
                    change(t.time_change_percent),
                    duration(t.cpu_ns),
                    change(t.cpu_change_percent),
                    bytes(t.peak_memory_bytes),
                  ];
                  return [<code>{t.label}</code>, ...figures.map((cell) => t.runs > 0 && cell), standing(t)];
                })}
              />
            </Card>
          </Sheet>
        );
      }}
    </Await>
  );
}
