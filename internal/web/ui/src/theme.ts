import { createContext } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";

/** Gives a canvas the value of one of the stylesheet's variables. It is a new function for each theme. */
export type Palette = (name: string) => string;

export const PaletteContext = createContext<Palette>(() => "");
export const usePalette = () => useContext(PaletteContext);

const system = matchMedia("(prefers-color-scheme: dark)");

// A browser may refuse storage, to a file on disk above all. The choice then lasts until the tab closes.
function remembered(choice?: string): string | null {
  try {
    if (choice) localStorage.setItem("whet-theme", choice);
    return localStorage.getItem("whet-theme");
  } catch {
    return null;
  }
}

/** Follows the system's theme until the user picks one. */
export function useTheme(): [Palette, () => void] {
  const preferred = () => remembered() ?? (system.matches ? "dark" : "light");
  const [theme, setTheme] = useState(preferred);
  useEffect(() => {
    system.onchange = () => setTheme(preferred());
  }, []);
  const palette = useMemo(() => {
    document.documentElement.dataset.theme = theme;
    const style = getComputedStyle(document.documentElement);
    const known: Record<string, string> = {};
    return (name: string) => (known[name] ??= style.getPropertyValue(`--${name}`).trim());
  }, [theme]);
  const toggle = () => {
    const other = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    remembered(other);
    setTheme(other);
  };
  return [palette, toggle];
}
