// Saves a file in the only way that a page can.
export function download(name: string, contents: string | Uint8Array<ArrayBuffer>): void {
  const href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
