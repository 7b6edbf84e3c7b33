import type { ComponentChildren } from "preact";
import type { Reply } from "../api";
import type { Session, Warning } from "../model";
import { amend, type Place } from "../place";
import { Scroll } from "./scroll";

export interface ViewProps {
  session: Session;
  place: Place;
}

type Children = { children?: ComponentChildren };

export function Empty({ title, children }: { title: string } & Children) {
  return (
    <div class="empty" role="status">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** Shows what stands in for an answer that has not come. */
export function Pending({ reply }: { reply: Reply<unknown> }) {
  if (reply.error) return <Empty title="This cannot be shown">{reply.error}</Empty>;
  return <div class="empty loading">Reading…</div>;
}

export function Await<T>({ reply, children }: { reply: Reply<T>; children: (data: T) => ComponentChildren }) {
  return reply.data === undefined ? <Pending reply={reply} /> : children(reply.data);
}

export function Warnings({ list }: { list?: Warning[] | null }) {
  return (
    <>
      {list?.map((warning) => (
        <p class="warning" key={warning.message}>
          {warning.message}
        </p>
      ))}
    </>
  );
}

/** A view that reads from top to bottom. */
export function Sheet({ session, children }: { session?: Session } & Children) {
  return (
    <Scroll label="Results">
      <div class="sheet">
        {session && (
          <div>
            <h2 class="title">{session.title}</h2>
            <p class="faint">{session.details.join(" · ")}</p>
          </div>
        )}
        {children}
      </div>
    </Scroll>
  );
}

export function Search({ place, of }: { place: Place; of: string }) {
  return (
    <input
      type="search"
      placeholder={`Search ${of}  /`}
      aria-label={`Search ${of}`}
      value={place.q ?? ""}
      onInput={(event) => amend({ q: event.currentTarget.value })}
      onKeyDown={(event) => (event.key === "Enter" || event.key === "Escape") && leaveField()}
    />
  );
}

/** Hands the keys back to the view. */
export const leaveField = () => document.querySelector<HTMLElement>("main :is(.scroll, .surface, .graph)")?.focus();

export function Card({ title, note, children }: { title: string; note?: string } & Children) {
  return (
    <section class="card">
      <h2>{title}</h2>
      {note && <p class="faint">{note}</p>}
      {children}
    </section>
  );
}

/** The answer that a view opens with. */
export function Verdict({ tone = "", title, summary, children }: { tone?: string; title: string; summary: string } & Children) {
  return (
    <section class={`card verdict ${tone}`}>
      <h2>{title}</h2>
      <p class="lead">{summary}</p>
      {children}
    </section>
  );
}

type Figure = [label: string, value: string, note?: string];

export function Figures({ list }: { list: (Figure | false | undefined)[] }) {
  const shown = list.filter((figure) => !!figure);
  return shown.length === 0 ? null : (
    <dl class="figures">
      {shown.map(([label, value, note]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>
            {value} <small>{note}</small>
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Choice(props: {
  label: string;
  options: Record<string, string>;
  value?: string;
  onPick: (value: string) => void;
}) {
  return (
    <fieldset class="choice" aria-label={props.label}>
      {Object.entries(props.options).map(([value, text]) => (
        <button
          type="button"
          key={value}
          value={value}
          aria-pressed={value === (props.value ?? "")}
          onClick={() => props.onPick(value)}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export const Swatch = ({ colour }: { colour: string }) => <i class="swatch" style={{ background: `var(--${colour})` }} />;

export function Legend({ items }: { items: [colour: string, label: string][] }) {
  return (
    <span class="legend">
      {items.map(([colour, label]) => (
        <span key={label}>
          <Swatch colour={colour} />
          {label}
        </span>
      ))}
    </span>
  );
}

/** A length on the page, from 0 to 1. */
export const extent = (part: number) => `${Math.min(Math.abs(part), 1) * 100}%`;

/** A bar behind a figure. */
export function Meter({ part, colour, children }: { part: number; colour: string } & Children) {
  return (
    <span class="meter">
      <i style={{ width: extent(part), background: `var(--${colour})` }} />
      <span>{children}</span>
    </span>
  );
}

/** A bar divided in proportion. */
export function Split({ parts }: { parts: [colour: string, size: number, title: string][] }) {
  const whole = Math.max(...parts.map(([, size]) => size)) || 1;
  return (
    <span class="split">
      {parts.map(([colour, size, title]) =>
        size > 0 ? <i key={title} title={title} style={{ flexGrow: `${size / whole}`, background: `var(--${colour})` }} /> : null,
      )}
    </span>
  );
}

/** A table. A heading that starts with ">" is over figures, and one that starts with "~" is only for a screen reader. */
export function Table({ head, rows }: { head: string[]; rows: ComponentChildren[][] }) {
  const align = (column: number) => (head[column]?.startsWith(">") ? "number" : undefined);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: in a narrow window it scrolls, and the keys scroll only what has the focus.
    <div class="wide" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {head.map((title, column) => (
              <th key={column} class={align(column)}>
                {title.startsWith("~") ? <span class="spoken">{title.slice(1)}</span> : title.replace(/^>/, "")}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, i) => (
            <tr key={i}>
              {row.map((cell, column) => (
                <td key={column} class={align(column)}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export const Badge = ({ tone, children }: { tone?: string } & Children) => <span class={`badge ${tone ?? ""}`}>{children}</span>;

/** Lines of code or output, which scroll where they do not fit. */
export function Excerpt({ kind = "", children }: { kind?: string } & Children) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keys scroll only what has the focus.
    <div class={`excerpt ${kind}`} tabIndex={0}>
      {children}
    </div>
  );
}
