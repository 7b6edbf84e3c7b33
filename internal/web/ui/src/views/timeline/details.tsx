import { useAnswer } from "../../api";
import { duration, position, short } from "../../format";
import type { Frame, Moment, Site } from "../../model";
import { Await, Swatch, type ViewProps } from "../../parts/basics";
import { showing } from "../../parts/moment";
import { SourceLink } from "../../parts/profile";
import { link } from "../../place";
import { colours } from "./colours";
import { instant } from "./draw";
import { wakerOf } from "./goroutines";

function Stack({ title, frames, ...props }: ViewProps & { title: string; frames?: Frame[] }) {
  return frames?.length ? (
    <section>
      <h3>{title}</h3>
      {frames.map((frame, i) => (
        <p key={i} class={frame.own ? "frame own" : "frame"} title={`${frame.function}\n${frame.file}:${frame.line}`}>
          {frame.own ? (
            <SourceLink {...props} to={{ profile: "wall", type: "", fn: frame.function, line: frame.line }}>
              {short(frame.function)}
            </SourceLink>
          ) : (
            <span>{short(frame.function)}</span>
          )}
          <small>{position(frame.file, frame.line)}</small>
        </p>
      ))}
    </section>
  ) : null;
}

/** What ends each kind of wait when no goroutine does. A timer sends on its channel from none. */
const wakers: Record<string, string> = {
  network: "the network poller, when the socket was ready or its deadline passed",
  sleep: "its timer",
  channel: "a timer",
  gc: "the collector",
};

interface Props extends ViewProps {
  moment: Moment;
  end: number; // of the trace
  jump: (to: Promise<Moment>) => void;
}

function Waking({ site, moment, end, jump, place }: Props & { site: Site }) {
  if (!site.wait || site.wait === "syscall") return null;
  const waiting = site.state === site.wait;
  if (waiting && moment.end >= end) return <p>It was still waiting when the trace ended.</p>;
  // Whichever goroutine happens to run a timer or poll the network is not the cause.
  const byGoroutine = !!moment.waker && site.wait !== "sleep";
  return (
    <p>
      {waiting ? "Woken by " : `It had waited (${site.wait}), and was woken by `}
      {byGoroutine ? (
        <button type="button" class="link" onClick={() => jump(wakerOf(place.run, moment))}>
          G{moment.waker}
        </button>
      ) : (
        (wakers[site.wait] ?? "the runtime")
      )}
      .
    </p>
  );
}

/** The selected span: its stack, and what woke its goroutine. */
export function Details(props: Props) {
  const { moment, end, session, place } = props;
  const view = { session, place };
  const length = moment.end - moment.start;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keys scroll only what has the focus.
    <section class="details" aria-label="Selected span" aria-live="polite" tabIndex={0}>
      <Await reply={useAnswer("site", { run: place.run, id: moment.site })}>
        {(site) => {
          const running = site.state === "running";
          const unfinished = running && !site.last && moment.end >= end;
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
                <Waking {...props} site={site} />
                {site.last && <p>It ran until it ended.</p>}
                {unfinished && <p>It was still running when the trace ended.</p>}
                <p class="evidence">
                  <a href={link(showing(moment))}>Zoom to it</a>
                  <a href={link({ lane: "", span: "" })}>Close</a>
                </p>
              </section>
              {!unfinished && <Stack {...view} title={running ? "Ran until" : "Stack"} frames={site.stack} />}
              <Stack {...view} title="Had waited at" frames={site.waited_at} />
              <Stack {...view} title={site.wait === "lock" ? "The lock was released at" : "Woken at"} frames={site.waker} />
              <Stack {...view} title="Started at" frames={site.created} />
            </>
          );
        }}
      </Await>
    </section>
  );
}
