// The view's state, which lives in the URL's fragment so that it also works from disk.
import { useEffect, useState } from "preact/hooks";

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

/** The address of the present view with some changes. */
export const link = (changes: Changes) => `#${encode({ ...current(), ...changes })}`;

/** The address of a view of a run, with nothing kept of the present one. */
export const fresh = (place: Changes) => `#${encode(place)}`;

export function go(changes: Changes) {
  location.hash = link(changes);
}

/** Like go, but with no step in the browser's history. */
export function amend(changes: Changes) {
  history.replaceState(null, "", link(changes));
  dispatchEvent(new Event("hashchange"));
}

export function usePlace(): Place {
  const [place, setPlace] = useState(current);
  useEffect(() => {
    const update = () => setPlace(current());
    update();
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
