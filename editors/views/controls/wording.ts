// Numbers, sizes, icons and pictures in the forms that the views show.
import type { ImageLayout, NodeKind, Picture } from "../../generated/methods";

/** The names of codicons. */
export const kindIcons: Record<NodeKind, string> = {
  frame: "window",
  submit: "send",
  commandBuffer: "list-ordered",
  group: "folder",
  pass: "layers",
  draw: "paintcan",
  dispatch: "chip",
  transfer: "arrow-swap",
  call: "symbol-method",
  pipeline: "circuit-board",
  shader: "file-code",
};

export const grouped = (count: number): string => count.toLocaleString("en-US");

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${grouped(count)} ${count === 1 ? one : many}`;

export function humanBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  let amount = bytes / 1024;
  let unit = 0;
  for (; amount >= 1023.95; ++unit) amount /= 1024;
  return `${amount.toFixed(1)} ${"KMGTPE".charAt(unit)}iB`;
}

export const describeImage = ({ width, height, format }: ImageLayout): string =>
  `${width}×${height} ${format.replace("VK_FORMAT_", "")}`;

export const pictureUrl = (picture: Picture): string => `data:image/png;base64,${picture.data}`;

/** With the digits that a 32-bit float has. */
export const shortNumber = (value: number): string =>
  String(Number.isInteger(value) ? value : Number(value.toPrecision(7)));

export function humanTime(nanoseconds: number): string {
  const unit = Math.min(3, Math.max(0, Math.floor(Math.log10(nanoseconds) / 3)));
  return `${Number((nanoseconds / 1000 ** unit).toPrecision(3))} ${["ns", "µs", "ms", "s"][unit]}`;
}

/** From a fraction of 1. */
export function percentage(share: number): string {
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share === 0 || share >= 0.9995 ? 0 : 1)}%`;
}

export const fileName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** A message of the backend, with a capital unless it starts with a path or a name, and with a full stop. */
export const sentence = (message: string): string =>
  message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase()).replace(/[^.?!]$/, "$&.");
