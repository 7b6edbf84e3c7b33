import { percent, position, short } from "../format";
import type { Evidence, Finding } from "../model";
import { across } from "../place";
import { Badge, Excerpt, extent } from "./basics";
import { Code } from "./code";
import { showing } from "./moment";

function Links({ finding, evidence }: { finding: Finding; evidence: Evidence }) {
  const { function: fn, profile, type, moment } = evidence;
  const at = { fn, profile, type };
  return (
    <p class="evidence">
      {moment && <a href={across({ ...at, view: "timeline", ...showing(moment) })}>Timeline</a>}
      {fn && <a href={across({ ...at, view: "source", line: finding.line })}>Source</a>}
      {fn && <a href={across({ ...at, view: "flame", mode: "around" })}>Flame graph</a>}
      {/^(gc-|long-pause|retained)/.test(finding.kind) && <a href={across({ view: "gc" })}>GC</a>}
    </p>
  );
}

/** Drops the indentation that all the lines have. */
function outdent(lines: Evidence["lines"]) {
  const indent = Math.min(...lines.filter((l) => l.source.trim()).map((l) => l.source.search(/\S/)));
  return lines.map((l) => ({ ...l, source: l.source.slice(indent) }));
}

export function Findings({ list, evidence }: { list: Finding[]; evidence?: Evidence[] }) {
  return (
    <>
      {list.map((finding, i) => {
        const proof = evidence?.[i];
        const lines = proof?.lines.length ? proof.lines : finding.source ? [{ line: finding.line, source: finding.source }] : [];
        return (
          <article class="card finding" key={i}>
            <div class="rank">
              <span class="faint">{i + 1}</span>
              <b>{finding.cost}</b>
              <span class="gauge" title="Its estimated share of the program's time">
                <i style={{ width: extent(finding.share) }} />
              </span>
              <Badge>{finding.kind}</Badge>
            </div>
            <div>
              <h2>{finding.summary.replace(`: ${finding.cost}`, "")}</h2>
              {finding.file && (
                <Excerpt>
                  <p title={finding.file}>
                    <b>{position(finding.file, finding.line)}</b> {short(finding.function)}
                  </p>
                  {outdent(lines).map(({ line, source }) => (
                    <div key={line} class={line === finding.line ? "marked" : undefined}>
                      <span>{line}</span>
                      <Code text={source} />
                    </div>
                  ))}
                </Excerpt>
              )}
              <p>{[finding.reason, ...(finding.notes ?? [])].join(" ")}</p>
              {finding.sites?.map((site, n) => (
                <p key={n} class="faint" title={site.file}>
                  {site.role} <code>{position(site.file, site.line)}</code> {site.function}
                  {!!site.share && site.share < 0.995 && ` (${percent(site.share)})`}
                </p>
              ))}
              <p class="advice">
                {finding.advice} {finding.fix && <b>whet fix can try this ({finding.fix}).</b>}
              </p>
              {proof && <Links finding={finding} evidence={proof} />}
            </div>
          </article>
        );
      })}
    </>
  );
}
