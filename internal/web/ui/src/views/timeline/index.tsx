import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Answers } from "../../answers";
import { ask, useAnswer } from "../../api";
import { bytes, duration, short } from "../../format";
import type { Moment, Span, Tile } from "../../model";
import { Await, Choice, Legend, leaveField, Swatch, type ViewProps } from "../../parts/basics";
import { useKeys } from "../../parts/keys";
import { selected, selecting, showing } from "../../parts/moment";
import { Canvas, pointIn, reveal, Surface, Tip, usePane } from "../../parts/surface";
import { amend, go, numbers } from "../../place";
import { usePalette } from "../../theme";
import { activity, colours, stateLegend } from "./colours";
import { Details } from "./details";
import { drawAxis, drawLanes, gutterOf, headingHeight, instant, type Placed, peakOf, place as stack, timeOf } from "./draw";
import { spanOf } from "./goroutines";

const narrowest = 1000;

/** The stretch of time that shows. It moves at once, and reaches the URL when it rests. */
function useStretch(at: string | undefined, length: number) {
  const within = (from = 0, to = length) => {
    const span = Math.min(Math.max(to - from, narrowest), length);
    const start = Math.round(Math.min(Math.max(from, 0), length - span));
    return { from: start, to: Math.min(start + Math.round(span), length) };
  };
  const [moved, setMoved] = useState<{ from: number; to: number }>();
  useLayoutEffect(() => setMoved(undefined), [at]);
  useEffect(() => {
    const timer =
      moved && setTimeout(() => amend({ at: moved.to - moved.from < length ? `${moved.from}_${moved.to}` : "" }), 200);
    return () => clearTimeout(timer);
  }, [moved]);
  const stretch = moved ?? within(...numbers(at, 2));
  const move = (edit: (from: number, to: number) => [number, number]) =>
    setMoved((last) => within(...edit((last ?? stretch).from, (last ?? stretch).to)));
  return {
    ...stretch,
    show: (from: number, to: number) => move(() => [from, to]),
    pan: (share: number) => move((from, to) => [from + (to - from) * share, to + (to - from) * share]),
    zoom: (factor: number, pivot = 0.5) =>
      move((from, to) => {
        const lost = to - from - Math.max((to - from) / factor, narrowest);
        return [from + lost * pivot, to - lost * (1 - pivot)];
      }),
  };
}

function nearest(spans: Span[] | undefined, time: number, slack: number): Span | undefined {
  const near = spans?.filter((span) => span.start - slack <= time && time <= span.end + slack);
  return near?.find((span) => span.start <= time && time <= span.end) ?? near?.[0];
}

function Hint({ tile, placed: { lane }, time, slack }: { tile: Tile; placed: Placed; time: number; slack: number }) {
  const strip = tile.lanes[lane.id];
  const span = nearest(strip?.spans, time, slack);
  const style = span && tile.styles[span.site];
  const column = Math.floor(((time - tile.from) / (tile.to - tile.from)) * tile.columns);
  const level = (values: number[]) => ((values[column] ?? 0) / 1000) * (strip?.peak ?? 1);
  const names = Object.fromEntries(stateLegend);
  return span && style ? (
    <>
      <code>{style.name}</code>
      <b>{duration(span.end - span.start)}</b>
      {style.state && <span>{`G${span.id} ${style.state}`}</span>}
    </>
  ) : (
    <>
      <b>{instant(time, slack)}</b>
      {Object.entries(strip?.levels ?? {}).map(([colour, values]) => {
        const name = colours[Number(colour)] ?? "";
        if (level(values) === 0) return null;
        return lane.kind === "heap" ? (
          <span key={colour}>{`${Number(colour) === activity ? "heap" : "goal"} ${bytes(level(values))}`}</span>
        ) : (
          <span key={colour}>
            <Swatch colour={name} />
            {Number(level(values).toPrecision(2))} {names[name]}
          </span>
        );
      })}
    </>
  );
}

function Label({ placed, open, peak, onToggle }: { placed: Placed; open: boolean; peak: string; onToggle: () => void }) {
  const { lane, top, height, heading, parent } = placed;
  const text = (
    <>
      {!!lane.colour && <Swatch colour={colours[lane.colour] ?? ""} />}
      <span>{lane.id.startsWith("g") ? short(lane.name) : lane.name}</span>
    </>
  );
  return (
    <>
      {heading && <h2 style={{ top: `${top - headingHeight}px` }}>{heading}</h2>}
      <div
        class={`label ${lane.kind} ${parent ? "inner" : ""}`}
        data-lane={lane.id}
        style={{ top: `${top}px`, height: `${height}px` }}
        title={`${lane.name} ${lane.note ?? ""}`}
      >
        {lane.rows ? (
          <button type="button" aria-expanded={open} onClick={onToggle}>
            {text}
          </button>
        ) : (
          <p>{text}</p>
        )}
        <small>{lane.note}</small>
        {peak && <em>{peak}</em>}
      </div>
    </>
  );
}

function Lanes({ index, ...props }: ViewProps & { index: Answers["lanes"] }) {
  const { place } = props;
  const { run } = place;
  const pane = usePane();
  const palette = usePalette();
  const stretch = useStretch(place.at, index.duration);
  const { from, to } = stretch;
  const gutter = gutterOf(pane.width);
  const scale = { from, to, width: pane.width, gutter };
  const moment = selected(place);

  const busiest = index.lanes.find((lane) => lane.section === "Goroutines")?.id;
  const asked = (place.open ?? busiest ?? "").split(" ");
  const open = moment?.lane.includes(".") ? [...asked, moment.lane.split(".")[0] ?? ""] : asked;
  const all = useMemo(() => stack(index.lanes, open), [index, open.join()]);
  const height = all.reduce((_, placed) => placed.top + placed.height, 0);
  const shown = all.filter((placed) => placed.top + placed.height > pane.top - 100 && placed.top < pane.top + pane.height + 100);
  useLayoutEffect(() => {
    const home = all.find((placed) => placed.lane.id === moment?.lane);
    if (home) reveal(pane, home.top - headingHeight, home.height + 2 * headingHeight);
  }, [moment?.lane, pane.height]);

  // A little more than shows is asked for, so that a drag does not uncover a blank.
  const spare = Math.round((to - from) / 8);
  const reply = useAnswer("tile", pane.width > gutter ? { run } : undefined, {
    from: Math.max(from - spare, 0),
    to: Math.min(to + spare, index.duration),
    columns: Math.round((pane.width - gutter) * 0.625),
    lanes: [...new Set(["pauses", ...shown.map((placed) => placed.lane.id)])].join(),
  });
  const tile = reply.data;

  const [hover, setHover] = useState<MouseEvent>();
  const [missing, setMissing] = useState<string>();
  const dragged = useRef(0);
  const slack = ((to - from) / (pane.width - gutter)) * 3;
  const target = (event?: MouseEvent) => {
    const [x, y] = event ? pointIn(pane, event) : [0, 0];
    const placed = shown.find((p) => p.top <= y && y < p.top + p.height);
    return x > gutter && x < pane.width
      ? { placed, time: timeOf(scale, x), pivot: (x - gutter) / (pane.width - gutter) }
      : undefined;
  };
  const select = async (lane: string, time: number) => {
    const spans = tile?.lanes[lane]?.spans;
    const span = nearest(spans, time, slack);
    let found: Moment | null | undefined = span && { ...span, lane };
    setMissing(undefined);
    if (!spans) {
      found = await ask("span", { run, lane, from: Math.round(time - slack), to: Math.round(time + slack) }).catch(
        (error: Error) => {
          setMissing(error.message);
          return null;
        },
      );
    }
    if (found) amend(selecting(found));
  };
  const jump = (found: Promise<Moment>) =>
    found.then(
      (span) => {
        setMissing(undefined);
        // The zoom is kept if it shows the span, and at a size that can be seen.
        const inSight = span.end >= from && span.start <= to && span.end - span.start > slack;
        go(inSight ? selecting(span) : showing(span));
        leaveField();
      },
      (error: Error) => setMissing(error.message),
    );
  const find = (event: KeyboardEvent) => {
    const id = (event.target as HTMLInputElement).value.match(/^\s*g?\s*(\d+)\s*$/i)?.[1];
    if (event.key === "Escape") leaveField();
    if (event.key !== "Enter") return;
    if (id) void jump(spanOf(run, Number(id), Math.round((from + to) / 2)));
    else setMissing("Give a goroutine's number, as in 34 or G34.");
  };
  const along = (step: number) => () => {
    const lane = moment?.lane ?? shown.find((placed) => placed.lane.kind === "processor")?.lane.id ?? "";
    const spans = tile?.lanes[lane]?.spans;
    const span = spans?.[spans.findIndex((s) => s.start === moment?.start && s.end === moment.end) + step];
    if (!spans) void select(lane, (moment ? (step > 0 ? moment.end : moment.start) : from) + step * 2 * slack);
    else if (span) amend(selecting({ ...span, lane }));
    if (span && (span.start > to || span.end < from)) stretch.pan(step / 4);
  };
  const across = (step: number) => () => {
    const time = moment ? (moment.start + moment.end) / 2 : (from + to) / 2;
    const rows = shown.filter(({ lane }) => nearest(tile?.lanes[lane.id]?.spans, time, slack));
    const next = rows[rows.findIndex(({ lane }) => lane.id === moment?.lane) + step];
    if (next) void select(next.lane.id, time);
  };
  useKeys({
    w: () => stretch.zoom(1.5, target(hover)?.pivot),
    s: () => stretch.zoom(1 / 1.5, target(hover)?.pivot),
    a: () => stretch.pan(-0.1),
    d: () => stretch.pan(0.1),
    f: () => moment && go(showing(moment)),
    escape: () => stretch.show(0, index.duration),
    arrowleft: along(-1),
    arrowright: along(1),
    arrowup: across(-1),
    arrowdown: across(1),
  });

  const toggle = (id: string) => {
    const others = asked.filter((other) => other !== id);
    const closing = open.includes(id);
    amend({
      open: (closing ? others : [...others, id]).join(" ") || "none",
      ...(closing && moment?.lane.startsWith(`${id}.`) && { lane: "", span: "" }),
    });
  };
  const pointed = target(hover);
  return (
    <>
      <div class="toolbar">
        <Choice
          label="Zoom"
          options={{ out: "−", in: "+", all: "Whole trace" }}
          onPick={(how) => (how === "all" ? stretch.show(0, index.duration) : stretch.zoom(how === "in" ? 2 : 0.5))}
        />
        <input type="search" placeholder="Go to goroutine  /" aria-label="Go to a goroutine by its number" onKeyDown={find} />
        <span class="faint summary">Wheel or W and S to zoom, drag or A and D to move, click for the stack.</span>
        <Legend items={[...stateLegend, ["pause", "world stopped"]]} />
      </div>
      {(reply.error ?? missing) && (
        <p class="warning" role="alert">
          {reply.error ?? missing}
        </p>
      )}
      <div class="beside">
        <div
          role="application"
          class="fill timeline"
          aria-label="Timeline"
          style={{ "--gutter": `${gutter}px` }}
          data-tile={tile && `${tile.from}_${tile.to}`}
          onPointerDown={() => {
            dragged.current = 0;
          }}
          onPointerMove={(event) => {
            const dragging = event.buttons === 1 && target(event);
            setHover(dragging ? undefined : event);
            if (!dragging) return;
            dragged.current += Math.abs(event.movementX);
            stretch.pan(-event.movementX / (pane.width - gutter));
          }}
          onPointerLeave={() => setHover(undefined)}
          onClick={(event) => {
            const at = target(event);
            if (at?.placed && dragged.current < 4) void select(at.placed.lane.id, at.time);
          }}
          onWheel={(event) => {
            const at = target(event);
            if (!at) return; // over the names, the wheel scrolls
            event.preventDefault();
            if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) stretch.pan(event.deltaX / pane.width);
            else stretch.zoom(Math.exp(-Math.max(Math.min(event.deltaY, 120), -120) / (event.ctrlKey ? 100 : 300)), at.pivot);
          }}
        >
          <Canvas
            width={pane.width}
            height={28}
            label={`${duration(to - from)} from ${duration(from)}`}
            draw={(pen) => drawAxis(pen, palette, scale, index.duration)}
          />
          <Surface
            pane={pane}
            height={height}
            label="Timeline"
            draw={(pen) => tile && drawLanes({ pen, palette, scale, tile, selected: moment }, shown, pane.top, pane.height)}
          >
            {shown.map((placed) => (
              <Label
                key={placed.lane.id}
                placed={placed}
                open={open.includes(placed.lane.id)}
                peak={peakOf(placed.lane, tile?.lanes[placed.lane.id])}
                onToggle={() => toggle(placed.lane.id)}
              />
            ))}
          </Surface>
          {hover && tile && pointed?.placed && (
            <Tip at={hover}>
              <Hint tile={tile} placed={pointed.placed} time={pointed.time} slack={slack} />
            </Tip>
          )}
        </div>
        {moment && <Details {...props} moment={moment} end={index.duration} jump={jump} />}
      </div>
    </>
  );
}

export function Timeline(props: ViewProps) {
  return <Await reply={useAnswer("lanes", { run: props.place.run })}>{(index) => <Lanes {...props} index={index} />}</Await>;
}
