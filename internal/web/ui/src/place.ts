// The view's state, which lives in the URL's fragment so that it also works from disk.
import { useLayoutEffect, useState } from "preact/hooks";

export type Place = Readonly<Record<string, string | undefined>>;
export type Changes = Record<string, string | number | undefined>;

/** Writes parameters in one order, without the empty ones. */
export function encode(params: Changes): string {
  const entries = Object.entries(params).flatMap(([key, value]) =>
    value === undefined || value === "" ? [] : [[key, `${value}`]],
  );
  const query = new URLSearchParams(entries);
  query.sort();
  return query.toString();
}

const current = (): Place => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const unzoomed = { zoom: undefined, callers: undefined };

/** The parameters that decide where a flame graph's boxes lie. */
const shaping = ["run", "base", "profile", "type", "own", "focus", "ignore", "hide", "tagfocus", "mode"];

/** The address of the present view with some changes, less what those make meaningless. */
export function link(changes: Changes): string {
  const place = current();
  const differs = (key: string) => key in changes && `${changes[key] ?? ""}` !== (place[key] ?? "");
  const reshaped = shaping.some(differs) || (place.mode === "around" && differs("fn"));
  return `#${encode({ ...place, ...(reshaped && unzoomed), ...(differs("fn") && { line: "" }), ...changes })}`;
}

/** The address of another view of the present run, against the same base. */
export function across(place: Changes): string {
  const { run, base } = current();
  return fresh({ run, base, ...place });
}

/** The address of a view of a run, with nothing kept of the present one. */
export const fresh = (place: Changes) => `#${encode(place)}`;

export function go(changes: Changes) {
  location.hash = link(changes);
}

/** Like go, but with no step in the browser's history. */
export function amend(changes: Changes) {
  history.replaceState(history.state, "", link(changes));
  dispatchEvent(new Event("hashchange"));
}

/** A number for the present step of the browser's history. */
export function historyEntry(): number {
  if (!history.state) history.replaceState(Math.random(), "");
  return history.state;
}

export function usePlace(): Place {
  const [place, setPlace] = useState(current);
  useLayoutEffect(() => {
    const update = () => setPlace(current());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return place;
}

/** Reads a list of numbers, or nothing if it does not have that many. */
export function numbers(text: string | undefined, count: number): number[] {
  const values = text?.split("_").map(Number) ?? [];
  return values.length === count && values.every(Number.isFinite) ? values : [];
}
