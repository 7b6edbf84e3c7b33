import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useScroller } from "./scroll";

export function useSize(ref: RefObject<HTMLElement | null>) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

/** What shows of a tall picture. */
export interface Pane {
  ref: RefObject<HTMLDivElement | null>;
  width: number;
  height: number;
  top: number;
  setTop: (top: number) => void;
}

export function usePane(): Pane {
  const ref = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  return { ref, ...useSize(ref), top, setTop };
}

/** Scrolls as little as shows a row. */
export function reveal(pane: Pane, top: number, height: number) {
  const element = pane.ref.current;
  if (element) element.scrollTop = Math.min(Math.max(element.scrollTop, top + height - element.clientHeight), top);
}

export type Pen = CanvasRenderingContext2D;

/** A canvas that is drawn again whenever it is rendered. */
export function Canvas({
  width,
  height,
  label,
  draw,
}: {
  width: number;
  height: number;
  label: string;
  draw: (pen: Pen) => void;
}) {
  const ref = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const pen = ref.current?.getContext("2d");
    if (!pen || width <= 0) return;
    pen.save();
    pen.clearRect(0, 0, pen.canvas.width, pen.canvas.height);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${getComputedStyle(pen.canvas).fontFamily}`;
    pen.textBaseline = "middle";
    draw(pen);
    pen.restore();
  });
  return (
    <canvas
      ref={ref}
      role="img"
      aria-label={label}
      width={Math.round(width * devicePixelRatio)}
      height={Math.round(height * devicePixelRatio)}
      style={{ width: `${width}px`, height: `${height}px` }}
    />
  );
}

/** A tall picture, of which only the part that shows has a canvas. */
export function Surface(props: {
  pane: Pane;
  height: number;
  label: string;
  draw: (pen: Pen) => void;
  secondary?: boolean; // another in the view has the keys
  children?: ComponentChildren;
}) {
  const { pane } = props;
  useScroller(pane.ref, !props.secondary);
  const draw = (pen: Pen) => {
    pen.translate(0, -pane.top);
    props.draw(pen);
  };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keys scroll only what has the focus.
    <div class="surface" tabIndex={0} ref={pane.ref} onScroll={(event) => pane.setTop(event.currentTarget.scrollTop)}>
      <div style={{ height: `${Math.max(props.height, pane.height)}px` }}>
        <Canvas width={pane.width} height={pane.height} label={props.label} draw={draw} />
        {props.children}
      </div>
    </div>
  );
}

/** Where a pointer is in a pane's picture. */
export function pointIn(pane: Pane, event: MouseEvent): [x: number, y: number] {
  const box = pane.ref.current?.getBoundingClientRect();
  return [event.clientX - (box?.left ?? 0), event.clientY - (box?.top ?? 0) + pane.top];
}

/** Writes as much of a text as fits. */
export function fit(pen: Pen, text: string, x: number, y: number, room: number) {
  if (room < 18) return;
  const width = pen.measureText(text).width;
  const kept = Math.floor((text.length * (room - 12)) / width);
  if (width <= room) pen.fillText(text, x, y);
  else if (kept >= 2) pen.fillText(`${text.slice(0, kept)}…`, x, y, room);
}

export function Tip({ at, children }: { at: { clientX: number; clientY: number }; children: ComponentChildren }) {
  const across = at.clientX > innerWidth / 2 ? { right: `${innerWidth - at.clientX + 12}px` } : { left: `${at.clientX + 12}px` };
  const down =
    at.clientY > innerHeight - 140 ? { bottom: `${innerHeight - at.clientY + 12}px` } : { top: `${at.clientY + 16}px` };
  return (
    <div class="tip" style={{ ...across, ...down }}>
      {children}
    </div>
  );
}
