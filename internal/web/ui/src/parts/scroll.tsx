// Scrolling and focus, which a page of several views must look after itself.
import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { historyEntry, usePlace } from "../place";

const positions = new Map<number, number>(); // by history entry

/** Gives an element the focus as its view opens, so that the keys scroll it, and its old position after Back. */
export function useScroller(ref: RefObject<HTMLElement | null>, enabled = true) {
  usePlace();
  const entry = historyEntry();
  useLayoutEffect(() => {
    if (enabled && !document.activeElement?.matches("input, select")) ref.current?.focus({ preventScroll: true });
  }, []);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element || !enabled) return;
    // The content may still be on its way, so the position is sought again whenever that grows.
    let wanted = positions.get(entry);
    const observer = new ResizeObserver(() => {
      if (wanted === undefined) return;
      element.scrollTop = wanted;
      if (element.scrollTop >= wanted - 1) wanted = undefined;
    });
    observer.observe(element.firstElementChild ?? element);
    const listening = new AbortController();
    const on = (type: string, action: () => void) =>
      element.addEventListener(type, action, { signal: listening.signal, passive: true });
    const remember = () => wanted === undefined && entry === historyEntry() && positions.set(entry, element.scrollTop);
    remember();
    on("scroll", remember);
    for (const type of ["wheel", "keydown", "pointerdown"]) {
      on(type, () => {
        wanted = undefined;
      });
    }
    return () => {
      observer.disconnect();
      listening.abort();
    };
  }, [entry]);
}

export function Scroll({ label, children }: { label: string; children?: ComponentChildren }) {
  const ref = useRef<HTMLElement>(null);
  useScroller(ref);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keys scroll only what has the focus.
    <section class="scroll" ref={ref} tabIndex={0} aria-label={label}>
      <div>{children}</div>
    </section>
  );
}

/** The tabIndex of a list's item. A list is one stop for Tab, and rove moves within it. */
export const stop = (current: boolean) => (current ? 0 : -1);

/** Moves the focus between a list's items with the arrow keys. */
export function rove(event: KeyboardEvent) {
  const items = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>("[tabindex]")];
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const at = items.indexOf(event.target as HTMLElement);
  if (!step || at < 0) return;
  event.preventDefault();
  items[at + step]?.focus();
}
