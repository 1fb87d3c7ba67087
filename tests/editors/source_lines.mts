// Finds lines in the examples' sources by their words, so that no test holds a line's number.
import assert from "node:assert/strict";

/** The first line of `text` that has the words, counted from 1. */
export function lineWith(text, words) {
  const index = text.split("\n").findIndex((line) => line.includes(words));
  assert.ok(index >= 0, `no line has ${words}`);
  return index + 1;
}
