// What the views of a profile share.
import type { ComponentChildren } from "preact";
import { exported, useAnswer } from "../api";
import { short } from "../format";
import type { Profiled, Session } from "../model";
import { amend, type Changes, go, link, type Place } from "../place";
import { Empty, Legend, type ViewProps, Warnings } from "./basics";

const filters = {
  focus: "Keep the samples that pass through",
  ignore: "Drop the samples that pass through",
  hide: "Hide the frames of",
  tagfocus: "Keep the samples with the label",
};

/** Any change to what is drawn moves every box, so it also ends a zoom. */
export const unzoomed = { zoom: undefined, callers: undefined };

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
    ["more", "more"],
  ];
  const whose: [string, string][] = [
    ["own", "your code"],
    ["library", "libraries"],
    ["runtime", "runtime"],
  ];
  return <Legend items={diff ? change : whose} />;
}

export function Search({ place }: { place: Place }) {
  return (
    <input
      type="search"
      placeholder="Search functions  /"
      aria-label="Search functions"
      value={place.q ?? ""}
      onInput={(event) => amend({ q: event.currentTarget.value })}
      onKeyDown={(event) => (event.key === "Enter" || event.key === "Escape") && event.currentTarget.blur()}
    />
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
  return (
    <>
      <button
        type="button"
        aria-pressed={!!place.own}
        title="Charge the cost of the runtime and libraries to your code that calls them"
        onClick={() => go({ own: place.own ? "" : 1, ...unzoomed })}
      >
        My code only
      </button>
      <details class="menu">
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
                onChange={(event) => go({ [name]: event.currentTarget.value, ...unzoomed })}
              />
            </label>
          ))}
        </div>
      </details>
      {set.map((name) => (
        <a key={name} class="chip" href={link({ [name]: "", ...unzoomed })} title="Remove this filter">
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
    go({ profile: kind, type: name.join(" "), ...unzoomed });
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
      {place.base && (
        <a class="chip" href={link({ base: "", ...unzoomed })} title="Stop comparing">
          against <b>{place.base}</b> ×
        </a>
      )}
    </div>
  );
}

/** The line under a view: what its figures are, and the ways on from the chosen function. */
export function Footer({ session, place, children }: ViewProps & { children?: ComponentChildren }) {
  const { data } = useAnswer("top", chosen(session, place), { rows: 1 });
  const fn = place.fn;
  return (
    <footer>
      {fn ? (
        <span class="chosen">
          <code title={fn}>{short(fn)}</code>
          {place.view !== "source" && <a href={link({ view: "source", line: "" })}>Source</a>}
          <a href={link({ view: "flame", mode: "around", ...unzoomed })}>Callers and callees</a>
          {!exported && <a href={link({ focus: literal(fn), ...unzoomed })}>Focus</a>}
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
