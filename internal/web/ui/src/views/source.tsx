import { Fragment } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Answers } from "../answers";
import { answerable, type Reply, useAnswer } from "../api";
import { cost, position, share, short } from "../format";
import type { Cost, Instruction, Line, Measure } from "../model";
import { Await, Badge, Choice, Empty, Search, Swatch, type ViewProps } from "../parts/basics";
import { Code } from "../parts/code";
import { chosen, colourOf, Doubts, Footer, matcher, NoSamples, Toolbar } from "../parts/profile";
import { rove, Scroll, stop } from "../parts/scroll";
import { amend, go, link, type Place } from "../place";

type Listed = Answers["source"]["functions"][number];
type Assembly = Answers["assembly"];

const notCompared = "Two builds share no addresses, so instructions have this run's own costs.";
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
    ? { background: `color-mix(in srgb, var(--${colour}) ${8 + (40 * Math.abs(c.cum)) / most}%, transparent)` }
    : undefined;
}

function Costs({ measure, of }: { measure: Measure; of: Cost }) {
  return (
    <>
      <td class="number optional">{of.flat ? cost(measure, of.flat) : ""}</td>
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

function Opened({ fn, line, assembly, diff }: { fn: Listed; line: Line; assembly: Reply<Assembly>; diff?: boolean }) {
  const list = assembly.data && !fn.in_base ? compiledFrom(assembly.data, fn, line.line) : [];
  const notes = [
    ...line.decisions.map((decision) => `${decision.detail}.`),
    ...(assembly.error
      ? [`No assembly: ${assembly.error}`]
      : assembly.data && list.length === 0
        ? ["This line has no instructions of its own."]
        : []),
    ...(diff && list.length > 0 ? [notCompared] : []),
  ];
  return (
    <>
      {notes.map((note, i) => (
        <tr key={i} class="instruction">
          <td colSpan={4} />
          <td class="note">{note}</td>
        </tr>
      ))}
      {assembly.data && <Instructions assembly={assembly.data} list={list} most={hottest(diff ? list : fn.lines)} />}
    </>
  );
}

function Head({ third }: { third: string }) {
  return (
    <thead>
      <tr>
        <th class="number optional">Self</th>
        <th class="number">Total</th>
        <th class="number optional">{third || <span class="spoken">File</span>}</th>
        <th>
          <span class="spoken">Line</span>
        </th>
        <th>
          <span class="spoken">Code</span>
        </th>
      </tr>
    </thead>
  );
}

/** A line that only the base has. */
function Removed({ measure, line, most }: { measure: Measure; line: Line; most: number }) {
  return (
    <tr style={heat(measure, line, most)} title={`Line ${line.line} of the base`}>
      <Costs measure={measure} of={line} />
      <td class="number" colSpan={2}>
        <Badge>removed</Badge>
      </td>
      <td>
        <del>
          <Code text={line.source} />
        </del>
      </td>
    </tr>
  );
}

function Listing({ measure, fn, place, assembly }: { measure: Measure; fn: Listed; place: Place; assembly: Reply<Assembly> }) {
  const most = hottest(fn.lines);
  const marked = useRef<HTMLTableRowElement>(null);
  const removed = (line: Line) => line.in_base && !fn.in_base;
  const present = fn.lines.filter((line) => !removed(line));
  const linked = present.find((line) => `${line.line}` === place.line);
  const shown = linked ?? present.find((line) => Math.abs(line.cum) === most) ?? present[0];
  useLayoutEffect(() => marked.current?.scrollIntoView({ block: "center" }), [fn]);
  return (
    <table class="listing">
      <Head third="Compiler" />
      <tbody onKeyDown={rove}>
        {fn.lines.map((line) => {
          if (removed(line)) return <Removed key={-line.line} measure={measure} line={line} most={most} />;
          const open = line === linked;
          const toggle = () => amend({ line: open ? "" : line.line });
          return (
            <Fragment key={line.line}>
              {line.line > (present[present.indexOf(line) - 1]?.line ?? line.line) + 1 && (
                <tr>
                  <td colSpan={4} class="number faint">
                    ⋮
                  </td>
                </tr>
              )}
              <tr
                class="line"
                ref={line === shown ? marked : undefined}
                style={heat(measure, line, most)}
                onClick={() => getSelection()?.toString() || toggle()}
              >
                <Costs measure={measure} of={line} />
                <td class="number optional">
                  {[...new Set(line.decisions.map((d) => d.kind))].map((kind) => (
                    <span key={kind} title={line.decisions.flatMap((d) => (d.kind === kind ? d.detail : [])).join("\n")}>
                      <Badge tone={kind}>{margins[kind] ?? kind}</Badge>
                    </span>
                  ))}
                </td>
                <td class="number">
                  <button type="button" aria-expanded={open} tabIndex={stop(line === shown)} title="Show this line's assembly">
                    {line.line}
                  </button>
                </td>
                <td>
                  <Code text={line.source} />
                </td>
              </tr>
              {open && <Opened fn={fn} line={line} assembly={assembly} diff={measure.diff} />}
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
        {fn.file && ` · ${fn.file}`} {fn.in_base && <Badge>only in the base</Badge>}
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
              {place.base && <p class="warning">{notCompared}</p>}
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
  const reply = useAnswer("top", chosen(session, place));
  return (
    <>
      <Toolbar {...props}>
        <Choice
          label="Language"
          options={{ "": "Go", assembly: "Assembly" }}
          value={place.code}
          onPick={(code) => go({ code })}
        />
        <Search place={place} of="functions" />
      </Toolbar>
      <div class="fill">
        <Await reply={reply}>
          {(top) => {
            const [own, matches] = [new Set(top.own), matcher(place.q)];
            const yoursFirst = top.rows
              .filter((row) => answerable("source", { ...chosen(session, place), fn: row.function }))
              .sort((a, b) => +own.has(b.function) - +own.has(a.function) || Math.abs(b.cum) - Math.abs(a.cum));
            const name = place.fn ?? (top.start || yoursFirst[0]?.function);
            if (!name) return <NoSamples profile={top} />;
            const listed = yoursFirst.filter((row) => matches(row.function)).slice(0, listedFunctions);
            const entry = listed.find((row) => row.function === name) ?? listed[0];
            return (
              <div class="beside">
                <nav class="functions" aria-label="Functions" onKeyDown={rove}>
                  {listed.map((row) => (
                    <a
                      key={row.function}
                      href={link({ fn: row.function, line: "" })}
                      title={row.function}
                      tabIndex={stop(row === entry)}
                      aria-current={row.function === name}
                    >
                      <Swatch colour={colourOf(top, own, row.function, row.cum)} />
                      <span>{short(row.function)}</span>
                      <small>{share(top, row.cum_share)}</small>
                    </a>
                  ))}
                </nav>
                <Scroll label="Listing" key={name}>
                  <FunctionView {...props} name={name} />
                </Scroll>
              </div>
            );
          }}
        </Await>
      </div>
      <Footer {...props} />
    </>
  );
}
