// The texture viewer as the Resource tab shows it, starting at the part that a link named.
import type { ViewerProps } from "../resource/viewer";
import { TextureViewer } from "./texture_viewer";

export const OpenedImage = ({ id, at, opened }: ViewerProps) => (
  <TextureViewer kind="Texture" at={at} resource={id} start={opened} viewFormat={opened.format} />
);
