import { useAnswer } from "../api";
import { cost, position, share } from "../format";
import type { Node } from "../model";
import { Await, Badge, Choice, Empty, Meter, Swatch, type ViewProps } from "../parts/basics";
import { chosen, Doubts, Footer, matcher, NoSamples, origin, Search, Toolbar } from "../parts/profile";
import { go, link } from "../place";

const shownRows = 500;
const columns = { flat: "Self", cum: "Total", name: "Name" };

const nameOf = (row: Node) => row.function || (row.file ?? "");
const orders: Record<string, (a: Node, b: Node) => number> = {
  flat: (a, b) => Math.abs(b.flat) - Math.abs(a.flat),
  cum: (a, b) => Math.abs(b.cum) - Math.abs(a.cum),
  name: (a, b) => nameOf(a).localeCompare(nameOf(b)),
};

export function Top(props: ViewProps) {
  const { session, place } = props;
  const sort = place.sort ?? "flat";
  const reply = useAnswer("top", { ...chosen(session, place), by: place.by }, { sort });
  return (
    <>
      <Toolbar {...props}>
        <Choice
          label="Group by"
          options={{ "": "Functions", lines: "Lines", files: "Files" }}
          value={place.by}
          onPick={(by) => go({ by })}
        />
        <Search place={place} />
      </Toolbar>
      <div class="scroll">
        <Doubts profile={reply.data} />
        <Await reply={reply}>
          {(top) => {
            const [own, matches] = [new Set(top.own), matcher(place.q)];
            const rows = top.rows.filter((row) => matches(nameOf(row))).sort(orders[sort]);
            const left = Math.max(rows.length - shownRows, 0) + top.omitted;
            if (top.rows.length === 0) return <NoSamples profile={top} />;
            if (rows.length === 0) return <Empty title="Nothing matches">No name in this profile matches the search.</Empty>;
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
                <tbody>
                  {rows.slice(0, shownRows).map((row, i) => {
                    const whose = origin(own, nameOf(row));
                    const figures = (v: number, part: number) => (
                      <>
                        <td class="number">{cost(top, v)}</td>
                        <td>
                          <Meter part={part} colour={top.diff ? (v > 0 ? "more" : "less") : whose}>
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
                          <Swatch colour={whose} />
                          {row.function ? (
                            <a href={link({ view: "source", fn: row.function, line: row.line })}>
                              <code>{row.function}</code>
                            </a>
                          ) : (
                            <code>{row.file}</code>
                          )}{" "}
                          {row.line ? <span class="faint">{position(row.file ?? "", row.line)}</span> : null}{" "}
                          {row.inlined && <Badge>{row.inlined}</Badge>}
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
      </div>
      <Footer {...props} />
    </>
  );
}
