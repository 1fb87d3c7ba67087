// Keeps a value still while the answer that belongs to it is on its way, or while its view is hidden.
import { useRef } from "preact/hooks";

/** The value as it last was while `follows` held, or else as it first was. */
export function useHeld<T>(value: T, follows = value !== undefined): T {
  const held = useRef(value);
  if (follows) held.current = value;
  return held.current;
}
