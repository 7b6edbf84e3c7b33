import { exported, useAnswer } from "../api";
import { cost, position, share } from "../format";
import type { Node } from "../model";
import { Await, Badge, Choice, Empty, Meter, Search, Swatch, type ViewProps } from "../parts/basics";
import { chosen, colourOf, Doubts, Footer, matcher, NoSamples, SourceLink, Toolbar } from "../parts/profile";
import { rove, Scroll, stop } from "../parts/scroll";
import { go, link } from "../place";

const shownRows = 500;
const columns = { flat: "Self", cum: "Total", name: "Name" };

const nameOf = (row: Node) => row.function || (row.file ?? "");
const textsOf = (row: Node) => [row.function, row.file ?? "", position(row.file ?? "", row.line)];
const orders: Record<string, (a: Node, b: Node) => number> = {
  flat: (a, b) => Math.abs(b.flat) - Math.abs(a.flat),
  cum: (a, b) => Math.abs(b.cum) - Math.abs(a.cum),
  name: (a, b) => nameOf(a).localeCompare(nameOf(b)),
};

export function Top(props: ViewProps) {
  const { session, place } = props;
  const sort = place.sort ?? "flat";
  const reply = useAnswer("top", { ...chosen(session, place), by: place.by }, { q: place.q, rows: shownRows });
  return (
    <>
      <Toolbar {...props}>
        <Choice
          label="Group by"
          options={{ "": "Functions", lines: "Lines", files: "Files" }}
          value={place.by}
          onPick={(by) => go({ by })}
        />
        <Search place={place} of={place.by ? "names and files" : "functions"} />
      </Toolbar>
      <Scroll label="Costs">
        <Doubts profile={reply.data} />
        <Await reply={reply}>
          {(top) => {
            const [own, matches] = [new Set(top.own), matcher(place.q)];
            const rows = top.rows.filter((row) => textsOf(row).some(matches)).sort(orders[sort]);
            const left = Math.max(rows.length - shownRows, 0) + top.omitted;
            if (rows.length === 0 && !place.q) return <NoSamples profile={top} />;
            if (rows.length === 0) {
              return (
                <Empty title="Nothing matches">
                  {exported && top.omitted > 0
                    ? `None of the ${top.rows.length} rows in this file matches. It leaves out ${top.omitted} cheaper ones.`
                    : "No name in this profile matches the search."}
                </Empty>
              );
            }
            return (
              <table class="top">
                <thead>
                  <tr>
                    {Object.entries(columns).map(([key, title]) => (
                      <th
                        key={key}
                        colSpan={key === "name" ? 1 : 2}
                        aria-sort={key !== sort ? undefined : key === "name" ? "ascending" : "descending"}
                      >
                        <a href={link({ sort: key })}>{title}</a>
                      </th>
                    ))}
                  </tr>
                </thead>
                <tbody onKeyDown={rove}>
                  {rows.slice(0, shownRows).map((row, i) => {
                    const figures = (v: number, part: number) => (
                      <>
                        <td class="number">{cost(top, v)}</td>
                        <td>
                          <Meter part={part} colour={colourOf(top, own, nameOf(row), v)}>
                            {share(top, part)}
                          </Meter>
                        </td>
                      </>
                    );
                    return (
                      <tr key={i} class={row.function && row.function === place.fn ? "marked" : undefined}>
                        {figures(row.flat, row.flat_share)}
                        {figures(row.cum, row.cum_share)}
                        <td>
                          <Swatch colour={colourOf(top, own, nameOf(row), sort === "cum" ? row.cum : row.flat)} />
                          {row.function ? (
                            <SourceLink
                              {...props}
                              to={{ fn: row.function, line: row.in_base ? "" : row.line }}
                              tabIndex={stop(i === 0)}
                            >
                              <code>{row.function}</code>
                            </SourceLink>
                          ) : (
                            <code>{row.file}</code>
                          )}{" "}
                          {row.line ? <span class="faint">{position(row.file ?? "", row.line)}</span> : null}{" "}
                          {row.in_base && <Badge>in the base</Badge>} {row.inlined && <Badge>{row.inlined}</Badge>}
                        </td>
                      </tr>
                    );
                  })}
                  {left > 0 && (
                    <tr>
                      <td colSpan={5} class="faint">
                        {left} more rows are left out. whet top --nodecount 0 lists them all.
                      </td>
                    </tr>
                  )}
                </tbody>
              </table>
            );
          }}
        </Await>
      </Scroll>
      <Footer {...props} />
    </>
  );
}
