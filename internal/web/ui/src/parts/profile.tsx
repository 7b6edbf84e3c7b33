// What the views of a profile share.
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { answerable, exported, useAnswer } from "../api";
import { short } from "../format";
import type { Profiled, Session } from "../model";
import { type Changes, go, link, type Place } from "../place";
import { Empty, Legend, type ViewProps, Warnings } from "./basics";

const filters = {
  focus: "Keep the samples that pass through",
  ignore: "Drop the samples that pass through",
  hide: "Hide the frames of",
  tagfocus: "Keep the samples with the label",
};

/** The parameters that choose and filter a profile. */
export function chosen(session: Session, place: Place): Changes {
  const profile = session.profiles.find((p) => p.kind === place.profile) ?? session.profiles[0];
  const type = profile?.types.find((t) => t === place.type) ?? profile?.types[0];
  const { run, base, own, focus, ignore, hide, tagfocus } = place;
  return { run, base, own, focus, ignore, hide, tagfocus, profile: profile?.kind, type };
}

export const literal = (name: string) => `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;

/** Whose a function is, which is also the name of its colour. */
export function origin(own: Set<string>, name: string): string {
  if (own.has(name)) return "own";
  return /^(runtime[./]|internal\/runtime\/|[^.]*$)/.test(name) ? "runtime" : "library";
}

export function Origins({ diff }: { diff?: boolean }) {
  const change: [string, string][] = [
    ["less", "less than the base"],
    ["more", "more than the base"],
  ];
  const whose: [string, string][] = [
    ["own", "your code"],
    ["library", "libraries"],
    ["runtime", "runtime"],
  ];
  return <Legend items={diff ? change : whose} />;
}

/** The colour of a cost: whose it is or, in a comparison, which way it went. */
export function colourOf(profile: Profiled, own: Set<string>, name: string, cost: number): string {
  if (!profile.diff) return origin(own, name);
  return cost === 0 ? "runtime" : cost > 0 ? "more" : "less";
}

/** A link to a function's source, or only its text if an exported file does not hold that. */
export function SourceLink(props: ViewProps & { to: Changes; tabIndex?: number; children: ComponentChildren }) {
  const { fn, line, ...choice } = props.to;
  const question = chosen(props.session, { ...props.place, ...(choice as Place) });
  return answerable("source", { ...question, fn }) ? (
    <a href={link({ view: "source", ...props.to })} tabIndex={props.tabIndex}>
      {props.children}
    </a>
  ) : (
    <span title="This exported file does not hold its source">{props.children}</span>
  );
}

/** Tests names against a search, which is plain text unless it is a regular expression. */
export function matcher(search = ""): (name: string) => boolean {
  const holds = (name: string) => name.toLowerCase().includes(search.toLowerCase());
  try {
    const pattern = new RegExp(search, "i");
    return (name) => holds(name) || pattern.test(name);
  } catch {
    return holds;
  }
}

function Filters({ place }: { place: Place }) {
  const set = Object.keys(filters).filter((name) => place[name]);
  const menu = useRef<HTMLDetailsElement>(null);
  const closeOnEscape = (event: KeyboardEvent) => {
    if (event.key !== "Escape" || !menu.current?.open) return;
    event.stopPropagation(); // or it would also zoom out
    menu.current.open = false;
    menu.current.querySelector("summary")?.focus();
  };
  useEffect(() => {
    const closeFromOutside = (event: Event) => {
      if (menu.current && !menu.current.contains(event.target as Node)) menu.current.open = false;
    };
    addEventListener("pointerdown", closeFromOutside);
    return () => removeEventListener("pointerdown", closeFromOutside);
  }, []);
  return (
    <>
      <button
        type="button"
        aria-pressed={!!place.own}
        title="Charge the cost of the runtime and libraries to your code that calls them"
        onClick={() => go({ own: place.own ? "" : 1 })}
      >
        My code only
      </button>
      <details class="menu" ref={menu} onKeyDown={closeOnEscape}>
        <summary>Filter</summary>
        <div>
          {Object.entries(filters).map(([name, label]) => (
            <label key={name}>
              {label}
              <input
                key={place[name]}
                name={name}
                defaultValue={place[name]}
                placeholder={name === "tagfocus" ? "key=value" : "regular expression"}
                onChange={(event) => go({ [name]: event.currentTarget.value })}
              />
            </label>
          ))}
        </div>
      </details>
      {set.map((name) => (
        <a key={name} class="chip" href={link({ [name]: "" })} title="Remove this filter">
          {name} <b>{short(place[name]?.replace(/^\^|\\|\$$/g, "") ?? "")}</b> ×
        </a>
      ))}
    </>
  );
}

export function Toolbar({ session, place, children }: ViewProps & { children?: ComponentChildren }) {
  const { profile, type } = chosen(session, place);
  const pick = (choice: string) => {
    const [kind, ...name] = choice.split(" ");
    go({ profile: kind, type: name.join(" ") });
  };
  return (
    <div class="toolbar">
      <select aria-label="Sample type" value={`${profile} ${type}`} onChange={(event) => pick(event.currentTarget.value)}>
        {session.profiles.flatMap(({ kind, types }) =>
          types.map((name) => (
            <option key={`${kind} ${name}`} value={`${kind} ${name}`}>
              {kind === name ? kind : `${kind}: ${name}`}
            </option>
          )),
        )}
      </select>
      {children}
      {!exported && <Filters place={place} />}
    </div>
  );
}

/** The line under a view: what its figures are, and the ways on from the chosen function. */
export function Footer({ session, place, children }: ViewProps & { children?: ComponentChildren }) {
  const { data } = useAnswer("top", chosen(session, place), { rows: 1 });
  const fn = place.fn;
  const question = { ...chosen(session, place), fn };
  return (
    <footer>
      {fn ? (
        <span class="chosen">
          <code title={fn}>{short(fn)}</code>
          {place.view !== "source" && answerable("source", question) && <a href={link({ view: "source", line: "" })}>Source</a>}
          {answerable("flame", { ...question, tree: "callers" }) && (
            <a href={link({ view: "flame", mode: "around" })}>Callers and callees</a>
          )}
          {!exported && <a href={link({ focus: literal(fn) })}>Focus</a>}
        </span>
      ) : null}
      <span class="faint summary" title={data?.title}>
        {data?.title}
      </span>
      {children}
      <Origins diff={data?.diff} />
    </footer>
  );
}

export function NoSamples({ profile }: { profile: Profiled }) {
  return (
    <Empty title="No samples">
      {profile.total === 0
        ? `The recording has no ${profile.type}. Choose another sample type, or record for longer.`
        : "Nothing is left after the filters. Remove one above."}
    </Empty>
  );
}

export function Doubts({ profile }: { profile?: Profiled }) {
  return <Warnings list={profile?.warnings?.filter((warning) => warning.kind !== "no-samples")} />;
}
