import { Fragment } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { type Reply, useAnswer } from "../api";
import { cost, position, share, short } from "../format";
import type { Answers, Cost, Instruction, Line, Measure } from "../model";
import { Await, Badge, Choice, Empty, Swatch, type ViewProps } from "../parts/basics";
import { Code } from "../parts/code";
import { chosen, Doubts, Footer, matcher, NoSamples, origin, Search, Toolbar } from "../parts/profile";
import { amend, go, link, type Place } from "../place";

type Listed = Answers["source"]["functions"][number];
type Assembly = Answers["assembly"];

const listedFunctions = 200;
const margins: Record<string, string> = {
  escape: "escapes",
  inline: "inlined",
  "no-inline": "not inlined",
  "bounds-check": "bounds",
  "nil-check": "nil check",
};

const hottest = (costs: Cost[]) => costs.reduce((most, c) => Math.max(most, Math.abs(c.cum)), 1);

function heat(measure: Measure, c: Cost, most: number) {
  const colour = measure.diff ? (c.cum > 0 ? "more" : "less") : "own";
  return c.cum
    ? { background: `color-mix(in srgb, var(--${colour}) ${10 + (55 * Math.abs(c.cum)) / most}%, transparent)` }
    : undefined;
}

function Costs({ measure, of }: { measure: Measure; of: Cost }) {
  return (
    <>
      <td class="number">{of.flat ? cost(measure, of.flat) : ""}</td>
      <td class="number">{of.cum ? cost(measure, of.cum) : ""}</td>
    </>
  );
}

function Instructions({ assembly, list, most }: { assembly: Assembly; list: Instruction[]; most: number }) {
  return (
    <>
      {list.map((instruction, i) => (
        <tr key={instruction.address} class="instruction" style={heat(assembly, instruction, most)}>
          <Costs measure={assembly} of={instruction} />
          <td class="number faint" colSpan={2}>
            {instruction.line !== list[i - 1]?.line && position(instruction.file, instruction.line)}
          </td>
          <td>
            <code>
              <span class="faint">{instruction.address.toString(16)}</span> {instruction.text}
            </code>
          </td>
        </tr>
      ))}
    </>
  );
}

/** A line's own instructions, and the inlined ones that follow them. */
function compiledFrom(assembly: Assembly, fn: Listed, line: number): Instruction[] {
  const last = fn.lines.at(-1)?.line ?? 0;
  return assembly.functions.flatMap((host) => {
    let within = false;
    return host.instructions.filter((instruction) => {
      const here = instruction.file === fn.file && instruction.line >= (fn.line ?? 0) && instruction.line <= last;
      if (here || host.function !== fn.function) within = here && instruction.line === line;
      return within;
    });
  });
}

function Opened({ fn, line, assembly }: { fn: Listed; line: Line; assembly: Reply<Assembly> }) {
  const list = assembly.data ? compiledFrom(assembly.data, fn, line.line) : [];
  const notes = [
    ...line.decisions.map((decision) => `${decision.detail}.`),
    ...(assembly.error
      ? [`No assembly: ${assembly.error}`]
      : assembly.data && list.length === 0
        ? ["This line has no instructions of its own."]
        : []),
  ];
  return (
    <>
      {notes.map((note, i) => (
        <tr key={i} class="instruction">
          <td colSpan={4} />
          <td class="note">{note}</td>
        </tr>
      ))}
      {assembly.data && <Instructions assembly={assembly.data} list={list} most={hottest(fn.lines)} />}
    </>
  );
}

function Head({ third }: { third: string }) {
  return (
    <thead>
      <tr>
        <th class="number">Self</th>
        <th class="number">Total</th>
        <th class="number">{third}</th>
        <th />
        <th />
      </tr>
    </thead>
  );
}

function Listing({ measure, fn, place, assembly }: { measure: Measure; fn: Listed; place: Place; assembly: Reply<Assembly> }) {
  const most = hottest(fn.lines);
  const marked = useRef<HTMLTableRowElement>(null);
  const shown = Number(place.line) || fn.lines.find((line) => Math.abs(line.cum) === most)?.line;
  useEffect(() => marked.current?.scrollIntoView({ block: "center" }), [fn]);
  return (
    <table class="listing">
      <Head third="Compiler" />
      <tbody>
        {fn.lines.map((line, i) => {
          const open = `${line.line}` === place.line;
          const toggle = () => amend({ line: open ? "" : line.line });
          return (
            <Fragment key={line.line}>
              {line.line > (fn.lines[i - 1]?.line ?? line.line) + 1 && (
                <tr>
                  <td colSpan={4} class="number faint">
                    ⋮
                  </td>
                </tr>
              )}
              <tr
                class="line"
                ref={line.line === shown ? marked : undefined}
                style={heat(measure, line, most)}
                onClick={() => getSelection()?.toString() || toggle()}
              >
                <Costs measure={measure} of={line} />
                <td class="number">
                  {[...new Set(line.decisions.map((d) => d.kind))].map((kind) => (
                    <span key={kind} title={line.decisions.flatMap((d) => (d.kind === kind ? d.detail : [])).join("\n")}>
                      <Badge tone={kind}>{margins[kind] ?? kind}</Badge>
                    </span>
                  ))}
                </td>
                <td class="number">
                  <button type="button" aria-expanded={open} title="Show this line's assembly">
                    {line.line}
                  </button>
                </td>
                <td>
                  <Code text={line.source} />
                </td>
              </tr>
              {open && <Opened fn={fn} line={line} assembly={assembly} />}
            </Fragment>
          );
        })}
      </tbody>
    </table>
  );
}

function Heading({ measure, fn }: { measure: Measure; fn: Omit<Listed, "lines" | "source_found"> }) {
  return (
    <div class="heading">
      <h2>
        <code>{fn.function}</code>
      </h2>
      <p class="faint">
        {cost(measure, fn.cum)} in all ({share(measure, fn.cum_share)}), {cost(measure, fn.flat)} in itself
        {fn.file && ` · ${fn.file}`}
      </p>
    </div>
  );
}

function FunctionView({ session, place, name }: ViewProps & { name: string }) {
  const question = { ...chosen(session, place), fn: name };
  const source = useAnswer("source", question);
  const assembly = useAnswer("assembly", place.line || place.code ? question : undefined);
  if (place.code) {
    return (
      <Await reply={assembly}>
        {(code) =>
          code.functions.map((fn, i) => (
            <section key={i}>
              <Heading measure={code} fn={fn} />
              <table class="listing">
                <Head third="" />
                <tbody>
                  <Instructions assembly={code} list={fn.instructions} most={hottest(fn.instructions)} />
                </tbody>
              </table>
            </section>
          ))
        }
      </Await>
    );
  }
  return (
    <Await reply={source}>
      {(listing) => (
        <>
          <Doubts profile={listing} />
          {listing.functions.map((fn, i) => (
            <section key={i}>
              <Heading measure={listing} fn={fn} />
              {fn.file ? (
                <Listing measure={listing} fn={fn} place={place} assembly={assembly} />
              ) : (
                <Empty title="No source">The profile names no file for this function.</Empty>
              )}
            </section>
          ))}
        </>
      )}
    </Await>
  );
}

export function Source(props: ViewProps) {
  const { session, place } = props;
  const reply = useAnswer("top", chosen(session, place), { sort: "cum" });
  return (
    <>
      <Toolbar {...props}>
        <Choice
          label="Language"
          options={{ "": "Go", assembly: "Assembly" }}
          value={place.code}
          onPick={(code) => go({ code })}
        />
        <Search place={place} />
      </Toolbar>
      <div class="fill">
        <Await reply={reply}>
          {(top) => {
            const [own, matches] = [new Set(top.own), matcher(place.q)];
            const yoursFirst = [...top.rows].sort(
              (a, b) => +own.has(b.function) - +own.has(a.function) || Math.abs(b.cum) - Math.abs(a.cum),
            );
            const name = place.fn ?? (top.start || yoursFirst[0]?.function);
            if (!name) return <NoSamples profile={top} />;
            return (
              <div class="beside">
                <nav class="functions" aria-label="Functions">
                  {yoursFirst
                    .filter((row) => matches(row.function))
                    .slice(0, listedFunctions)
                    .map((row) => (
                      <a
                        key={row.function}
                        href={link({ fn: row.function, line: "" })}
                        title={row.function}
                        aria-current={row.function === name}
                      >
                        <Swatch colour={origin(own, row.function)} />
                        <span>{short(row.function)}</span>
                        <small>{share(top, row.cum_share)}</small>
                      </a>
                    ))}
                </nav>
                <div class="scroll" key={name}>
                  <FunctionView {...props} name={name} />
                </div>
              </div>
            );
          }}
        </Await>
      </div>
      <Footer {...props} />
    </>
  );
}
