// What a viewer leaves in an entry of the Resource tab's history, to find when the user comes back to it.
import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Opened } from "../client/tabs";

interface Kept {
  /** A viewer that keeps state takes this as its key. */
  key: number;
  values: Map<string, unknown>;
}

const all = new WeakMap<Opened, Kept>();
let entries = 0;

export function keptFor(entry: Opened): Kept {
  const kept = all.get(entry) ?? { key: ++entries, values: new Map() };
  all.set(entry, kept);
  return kept;
}

export const KeptContext = createContext<Kept>({ key: 0, values: new Map() });

/** As `useState`, but it begins with what the entry last had under that name. */
export function useKept<T>(name: string, first: T): [T, (value: T) => void] {
  const { values } = useContext(KeptContext);
  const [value, setValue] = useState(values.has(name) ? (values.get(name) as T) : first);
  return [
    value,
    (next) => {
      values.set(name, next);
      setValue(next);
    },
  ];
}
