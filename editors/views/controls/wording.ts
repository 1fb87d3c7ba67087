// Numbers, sizes and pictures in the forms that the views show.
import type { ImageLayout, Picture } from "../../generated/methods";

export const grouped = (count: number): string => count.toLocaleString("en-US");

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
