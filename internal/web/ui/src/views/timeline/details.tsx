import { useAnswer } from "../../api";
import { duration, position, short } from "../../format";
import type { Frame, Moment } from "../../model";
import { Await, Swatch } from "../../parts/basics";
import { showing } from "../../parts/moment";
import { link } from "../../place";
import { colours } from "./colours";
import { instant } from "./draw";

function Stack({ title, frames }: { title: string; frames?: Frame[] }) {
  return frames?.length ? (
    <section>
      <h3>{title}</h3>
      {frames.map((frame, i) => (
        <p key={i} class={frame.own ? "frame own" : "frame"} title={`${frame.function}\n${frame.file}:${frame.line}`}>
          {frame.own ? (
            <a href={link({ view: "source", profile: "wall", fn: frame.function, line: frame.line })}>{short(frame.function)}</a>
          ) : (
            <span>{short(frame.function)}</span>
          )}
          <small>{position(frame.file, frame.line)}</small>
        </p>
      ))}
    </section>
  ) : null;
}

/** The selected span: its stack, and what woke its goroutine. */
export function Details({ moment, run }: { moment: Moment; run?: string }) {
  const length = moment.end - moment.start;
  return (
    <aside class="details" aria-live="polite">
      <Await reply={useAnswer("site", { run, id: moment.site })}>
        {(site) => {
          const waker = moment.waker
            ? `G${moment.waker}`
            : site.wait === "network"
              ? "the network poller"
              : "a timer or the runtime";
          const woken = site.wait && site.wait !== "syscall" && (site.state !== site.wait || moment.waker || site.waker);
          return (
            <>
              <section>
                <h2 title={site.name}>
                  <Swatch colour={colours[site.colour] ?? ""} />
                  {site.state ? short(site.name) : site.name}
                </h2>
                <p>
                  {site.state && `G${moment.id}, ${site.state} for `}
                  <b>{duration(length)}</b> from {instant(moment.start, Math.max(length / 10, 1))}
                </p>
                {woken ? (
                  <p>
                    {site.state === site.wait ? `Woken by ${waker}.` : `It had waited (${site.wait}), and was woken by ${waker}.`}
                  </p>
                ) : null}
                <p class="evidence">
                  <a href={link(showing(moment))}>Zoom to it</a>
                  <a href={link({ lane: "", span: "" })}>Close</a>
                </p>
              </section>
              <Stack title={site.state === "running" ? "Ran until" : "Stack"} frames={site.stack} />
              <Stack title="Had waited at" frames={site.waited_at} />
              <Stack title={site.wait === "lock" ? "The lock was released at" : `Woken by ${waker} at`} frames={site.waker} />
              <Stack title="Started at" frames={site.created} />
            </>
          );
        }}
      </Await>
    </aside>
  );
}
