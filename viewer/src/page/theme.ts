// Light or dark: the system's choice, until the reader makes another, which the browser then keeps.
import { useEffect, useMemo, useState } from "preact/hooks";
import { readPalette } from "../timeline/palette";

const storageKey = "foresim theme";

// A browser may refuse storage to a file, or to a page inside another.
function withStorage<Value>(use: (storage: Storage) => Value): Value | null {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export function useTheme() {
  const system = useMemo(() => matchMedia("(prefers-color-scheme: dark)"), []);
  const [systemIsDark, setSystemIsDark] = useState(system.matches);
  const [chosen, setChosen] = useState(() => withStorage((storage) => storage.getItem(storageKey)));
  useEffect(() => {
    const follow = () => setSystemIsDark(system.matches);
    system.addEventListener("change", follow);
    return () => system.removeEventListener("change", follow);
  }, [system]);
  const dark = chosen === null ? systemIsDark : chosen === "dark";
  const setDark = (wanted: boolean) => {
    const choice = wanted === systemIsDark ? null : wanted ? "dark" : "light";
    withStorage((storage) => (choice ? storage.setItem(storageKey, choice) : storage.removeItem(storageKey)));
    setChosen(choice);
  };
  const palette = useMemo(() => {
    document.documentElement.classList.toggle("dark", dark);
    return readPalette();
  }, [dark]);
  return { dark, setDark, palette };
}
