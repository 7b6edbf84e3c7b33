import { duration, percent } from "../../format";
import type { Suite } from "../../model";
import { Card, Legend, Split, Table } from "../../parts/basics";

const shownTests = 30;

const activities: [activity: string, colour: string, words: string][] = [
  ["computing", "running", "computes"],
  ["sleeping", "other", "sleeps"],
  ["waiting", "group-4", "waits"],
  ["io", "series-2", "does I/O"],
  ["process", "group-3", "runs a program"],
];

function parallelism({ package: pkg, name, parallel, obstacle }: Suite["tests"][number], suite: Suite): string {
  if (parallel) return "parallel";
  if (obstacle) return obstacle.call ? `alone: calls ${obstacle.call}` : `alone: sets ${obstacle.variable}`;
  return suite.savings.some((s) => s.package === pkg && s.tests.includes(name)) ? "could be parallel" : "";
}

/** The tests that take a slow suite's time, and what they do in it. */
export function SlowTests({ suite }: { suite: Suite }) {
  const tests = suite.tests.slice(0, shownTests);
  if (tests.length === 0) return <Card title="Slowest tests" note="None takes 2% of its package's time." />;
  const severalPackages = tests.some((t) => t.package !== tests[0]?.package);
  return (
    <Card title="Slowest tests" note={`Of ${duration(suite.elapsed_ns)} in all.`}>
      <Table
        head={[">Share", ">Time", "Test", "What it does", "Beside others"]}
        rows={tests.map((t) => [
          percent(t.share),
          duration(t.wall_ns),
          <>
            <code>{t.name || "(outside the tests)"}</code> {severalPackages && <small>{t.package}</small>}
          </>,
          <Split
            parts={activities.map(([key, colour, words]) => [
              colour,
              t.activities[key] ?? 0,
              `${words} ${percent(t.activities[key] ?? 0)}`,
            ])}
          />,
          parallelism(t, suite),
        ])}
      />
      <Legend items={activities.map(([, colour, words]) => [colour, words])} />
    </Card>
  );
}
