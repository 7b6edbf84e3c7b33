/** The stylesheet's name for each of package lanes' colours. */
export const colours = [
  "running",
  "runnable",
  "blocked",
  "outside",
  "idle",
  "collector",
  "activity",
  "other",
  "group-0",
  "group-1",
  "group-2",
  "group-3",
  "group-4",
];

export const collector = colours.indexOf("collector");
export const activity = colours.indexOf("activity");

export const stateLegend: [string, string][] = [
  ["running", "running"],
  ["runnable", "runnable"],
  ["blocked", "channel or lock"],
  ["outside", "network or syscall"],
  ["idle", "asleep"],
  ["collector", "GC"],
];

export const stateColours = {
  running: "running",
  runnable: "runnable",
  channel: "blocked",
  lock: "blocked",
  join: "blocked",
  network: "outside",
  syscall: "outside",
  sleep: "idle",
  other: "idle",
  gc: "collector",
};
