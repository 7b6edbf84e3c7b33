import { useLayoutEffect, useRef } from "preact/hooks";

/** Handles keys, by their lower-case names, that are not meant for a field or for the browser. */
export function useKeys(actions: Record<string, (() => void) | undefined>) {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    const press = (event: KeyboardEvent) => {
      const action = latest.current[event.key.toLowerCase()];
      const taken = event.key === "Enter" ? "input, select, dialog, a, button, summary" : "input, select, dialog";
      if (!action || event.ctrlKey || event.metaKey || event.altKey || (event.target as Element).closest?.(taken)) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);
}
