// How a bound item reads, and what opening it shows.
import type { AccessMode, BoundItem } from "../../generated/methods";
import type { Opened } from "../client/tabs";
import { describeImage, grouped } from "../controls/wording";

export const accessWords: Record<AccessMode, string> = {
  none: "Unused",
  read: "Read",
  write: "Write",
  readWrite: "Read, write",
  discard: "Discard",
};

export function rangeOf({ kind, resource, image, subresource, offset, size }: BoundItem): string {
  if (image) return [describeImage(image), subresource].filter(Boolean).join(", ");
  if (kind === "constant" && resource !== undefined) return `from byte ${grouped(offset ?? 0)}`;
  if (kind === "constant" || offset === undefined || !size) return "";
  return `bytes ${grouped(offset)}–${grouped(offset + size - 1)}`;
}

export const layoutOf = ({ layout }: BoundItem): string => layout?.replace("VK_IMAGE_LAYOUT_", "") ?? "";

/** Undefined for a value, and for a slot that holds nothing. */
export function openedBy(item: BoundItem, node: string): Opened | undefined {
  const { kind, resourceId, set, binding, element = 0, offset, size } = item;
  if (resourceId === undefined) return undefined;
  if (kind === "shaderTable") return { id: "", kind };
  if (kind === "shader") return { id: resourceId, kind, stage: item.stage };
  const opened: Opened = { id: item.view ?? resourceId, node, stage: item.stage };
  if (kind === "attachment" && item.slot === "stencil") opened.aspect = "stencil";
  if (offset !== undefined) Object.assign(opened, { offset, size });
  if (kind === "descriptor" && set !== undefined && binding !== undefined)
    opened.descriptor = { set, binding, element };
  if (kind === "vertex") opened.vertexBinding = binding;
  if (kind === "index" || kind === "indirect" || kind === "count") opened.role = kind;
  return opened;
}
