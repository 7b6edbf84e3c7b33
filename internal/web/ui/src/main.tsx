import { type ComponentType, render } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { exported, useAnswer } from "./api";
import { date } from "./format";
import { Await, Empty, type ViewProps } from "./parts/basics";
import { useKeys } from "./parts/keys";
import { fresh, link, type Place, usePlace } from "./place";
import { PaletteContext, useTheme } from "./theme";
import { BenchmarksView } from "./views/benchmarks";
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

const keys = [
  ["1 to 9", "Go to a view"],
  ["/", "Search"],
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
  const session = reply.data;
  const tabs = session?.views ?? [];
  const shown = tabs.find((name) => name === place.view) ?? tabs[0] ?? "";
  const help = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    document.title = [views[shown]?.[0], session?.title, "whet"].filter(Boolean).join(" · ");
  }, [shown, session]);
  useKeys({
    ...Object.fromEntries(tabs.map((view, i) => [`${i + 1}`, () => location.assign(link({ view }))])),
    "/": () => document.querySelector<HTMLElement>("input[type=search]")?.focus(),
    "?": () => help.current?.showModal(),
    t: toggleTheme,
  });
  const view = views[shown]?.[1];
  return (
    <>
      <header>
        <a class="brand" href={fresh({})}>
          <svg viewBox="0 0 20 20" aria-hidden="true">
            <path d="M1 3h18v4H1zM1 8h13v4H1zM1 13h7v4H1z" />
          </svg>
          whet
        </a>
        <nav aria-label="Views">
          {tabs.map((name) => (
            <a key={name} href={link({ view: name })} data-view={name} aria-current={name === shown ? "page" : undefined}>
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
        <details class="exported">
          <summary>This exported file includes source code{exported.caps ? ", and some detail is capped." : "."}</summary>
          <ul>
            {exported.caps?.map((cap) => (
              <li key={cap}>{cap}</li>
            ))}
          </ul>
        </details>
      )}
      <main data-view={shown}>
        <Await reply={reply}>{(s) => view && <Guarded key={shown} view={view} session={s} place={place} />}</Await>
      </main>
      <dialog ref={help}>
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
