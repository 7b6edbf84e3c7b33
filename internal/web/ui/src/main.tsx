import { type ComponentType, render } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { exported, useAnswer } from "./api";
import { date } from "./format";
import { Empty, Pending, type ViewProps } from "./parts/basics";
import { useKeys } from "./parts/keys";
import { amend, fresh, link, type Place, usePlace } from "./place";
import { PaletteContext, useTheme } from "./theme";
import { BenchmarksView } from "./views/benchmarks";
import { Bisect } from "./views/bisect";
import { Collector } from "./views/collector";
import { Fix } from "./views/fix";
import { FlameView } from "./views/flame";
import { CallGraph } from "./views/graph";
import { LoadView } from "./views/load";
import { Overview } from "./views/overview";
import { ProofView } from "./views/proof";
import { Runs } from "./views/runs";
import { Source } from "./views/source";
import { Timeline } from "./views/timeline";
import { Top } from "./views/top";
import { Tune } from "./views/tune";

const views: Record<string, [title: string, view: ComponentType<ViewProps>]> = {
  overview: ["Overview", Overview],
  fix: ["Overview", Fix],
  proof: ["Proof", ProofView],
  bisect: ["Bisection", Bisect],
  flame: ["Flame graph", FlameView],
  graph: ["Call graph", CallGraph],
  top: ["Top", Top],
  source: ["Source", Source],
  timeline: ["Timeline", Timeline],
  gc: ["GC", Collector],
  tune: ["GC", Tune],
  benchmarks: ["Benchmarks", BenchmarksView],
  load: ["Load", LoadView],
  runs: ["Runs", Runs],
};

/** The views that show a run against its base, where there is one. */
const comparing = ["overview", "flame", "graph", "top", "source"];

const keys = [
  ["1 to 9", "Go to a view"],
  ["/", "Search"],
  ["Tab, then ↑ ↓", "Move along a list of functions or lines"],
  ["T", "Light or dark"],
  ["← → ↑ ↓, Enter", "Flame graph: move between boxes, and zoom to one"],
  ["W S, A D", "Timeline and call graph: zoom, and move sideways"],
  ["← → ↑ ↓, F", "Timeline: move between spans, and zoom to one"],
  ["Esc", "Zoom out fully"],
];

function Guarded({ view: View, ...props }: ViewProps & { view: ComponentType<ViewProps> }) {
  const [error] = useErrorBoundary((thrown) => console.error(thrown));
  return error ? <Empty title="This view could not be drawn">{`${error}`}</Empty> : <View {...props} />;
}

function Page({ place, toggleTheme }: { place: Place; toggleTheme: () => void }) {
  const reply = useAnswer("session", { run: place.run });
  // An address always names its recording, so that it never brings an old zoom to a newer one.
  const unnamed = !exported && !place.run && reply.data?.id;
  useLayoutEffect(() => {
    if (unnamed) amend({ run: unnamed });
  }, [unnamed]);
  const session = unnamed ? undefined : reply.data;
  const tabs = session?.views ?? [];
  const shown = tabs.find((name) => name === place.view) ?? tabs[0] ?? "";
  // A search for a function goes along to the other views of the profile, and no further.
  const searchIn = (next: string) => (comparing.includes(next) && comparing.includes(shown) ? {} : { q: "" });
  const help = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    document.title = [views[shown]?.[0], session?.title, "whet"].filter(Boolean).join(" · ");
  }, [shown, session]);
  useKeys({
    ...Object.fromEntries(tabs.map((view, i) => [`${i + 1}`, () => location.assign(link({ view, ...searchIn(view) }))])),
    "/": () => document.querySelector<HTMLElement>("input[type=search]")?.focus(),
    "?": () => help.current?.showModal(),
    t: toggleTheme,
  });
  const view = views[shown]?.[1];
  return (
    <>
      <header>
        <a class="brand" href={exported?.start || fresh({})}>
          <svg viewBox="0 0 20 20" aria-hidden="true">
            <path d="M1 3h18v4H1zM1 8h13v4H1zM1 13h7v4H1z" />
          </svg>
          whet
        </a>
        <nav aria-label="Views">
          {tabs.map((name) => (
            <a
              key={name}
              href={link({ view: name, ...searchIn(name) })}
              data-view={name}
              aria-current={name === shown ? "page" : undefined}
            >
              {views[name]?.[0]}
            </a>
          ))}
        </nav>
        <span class="subject" title={session?.title}>
          <b>{session?.title}</b> {session?.run && date(session.run.created)}
        </span>
        <button type="button" class="icon" id="theme" onClick={toggleTheme} title="Light or dark (T)" aria-label="Light or dark">
          <svg viewBox="0 0 20 20" aria-hidden="true">
            <path d="M10 2a8 8 0 1 0 0 16 8 8 0 0 0 0-16zm0 1.500v13a6.500 6.500 0 0 1 0-13z" fill-rule="evenodd" />
          </svg>
        </button>
        <button type="button" class="icon" onClick={() => help.current?.showModal()} title="Keys (?)" aria-label="Keys">
          ?
        </button>
      </header>
      {exported && (
        <aside aria-label="About this file">
          <details class="exported">
            <summary>This exported file includes source code{exported.caps ? ", and some detail is capped." : "."}</summary>
            <ul>
              {exported.caps?.map((cap) => (
                <li key={cap}>{cap}</li>
              ))}
            </ul>
          </details>
        </aside>
      )}
      <main data-view={shown}>
        <h1 class="spoken">{views[shown]?.[0] ?? "whet"}</h1>
        {session && place.base && shown !== "runs" && (
          <p class="against">
            Against <b>{place.base}</b>.{!comparing.includes(shown) && " This view shows only the newer recording."}{" "}
            <a href={link({ base: "" })}>Stop comparing</a>
          </p>
        )}
        {session && view ? <Guarded key={shown} view={view} session={session} place={place} /> : <Pending reply={reply} />}
      </main>
      <dialog ref={help} aria-label="Keys">
        <h2>Keys</h2>
        <table>
          {keys.map(([key, effect]) => (
            <tr key={effect}>
              <td>
                <kbd>{key}</kbd>
              </td>
              <td>{effect}</td>
            </tr>
          ))}
        </table>
        <form method="dialog">
          <button type="submit">Close</button>
        </form>
      </dialog>
    </>
  );
}

function App() {
  const place = usePlace();
  const [palette, toggleTheme] = useTheme();
  return (
    <PaletteContext.Provider value={palette}>
      <Page key={place.run} place={place} toggleTheme={toggleTheme} />
    </PaletteContext.Provider>
  );
}

if (exported?.start && !location.hash) history.replaceState(null, "", exported.start);
render(<App />, document.body);
