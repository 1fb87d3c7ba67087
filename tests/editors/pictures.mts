// Reads the pictures that the views show, in a browser's page or in VS Code's.

/** The RGBA bytes of the picture at `url`, joined by commas. */
export const pixelsIn = (page, url) =>
  page.evaluate(async (src) => {
    const image = Object.assign(new Image(), { src });
    await image.decode();
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
    context.drawImage(image, 0, 0);
    return context.getImageData(0, 0, image.width, image.height).data.join();
  }, url);

/** The address of the attachment's picture, once `view` has settled at the node. */
export const attachmentIn = (view, { path }) =>
  view
    .locator(`[data-at="${path}"]:has(.scrubber[aria-busy=false]) .attachment-image[aria-busy=false]`)
    .getByAltText("Attachment")
    .getAttribute("src");
