// The navigator's pictures: a thumbnail on each render pass, and a preview of the draw under the pointer.
import * as vscode from "vscode";
import type { Node } from "../../generated/methods";
import { KeptPictures, thumbnailBudget } from "../../views/client/kept_pictures";
import { messageOf } from "../../views/client/methods";
import { describeImage, pictureUrl } from "../../views/controls/wording";
import { escaped } from "../text";
import type { Trace } from "../trace";

/** Twice an icon's size, for dense screens. */
const thumbnailSize = 32;
const previewSize = 320;
/** VS Code cuts Markdown off at 100,000 characters. */
const longestPicture = 90_000;

export class Previews {
  /** By path; null when there is none to be had. */
  private readonly thumbnails = new KeptPictures<vscode.Uri | null>();
  /** Each until its row has taken it, whatever the budget. */
  private readonly arrivals = new Map<string, vscode.Uri>();
  private readonly waiting = new Map<string, () => void>();
  private filling = false;
  private hover: vscode.CancellationTokenSource | undefined;

  constructor(private readonly trace: Trace) {}

  /** Gives the thumbnail if it is known, and otherwise calls `arrived` once it is. */
  thumbnail(at: string, arrived: () => void): vscode.Uri | undefined {
    const known = this.arrivals.get(at) ?? this.thumbnails.get(at);
    this.arrivals.delete(at);
    if (known === undefined) {
      this.waiting.set(at, arrived);
      if (!this.filling) void this.fill();
    }
    return known ?? undefined;
  }

  /** The rows that asked for thumbnails are gone. */
  forgetRows(): void {
    this.waiting.clear();
    this.arrivals.clear();
  }

  /** Undefined when the pointer has moved on, which cancels the replay. */
  async tooltip(
    node: Node,
    token: vscode.CancellationToken,
    time?: string,
  ): Promise<vscode.MarkdownString | undefined> {
    const lines = [`**${escaped(node.label).trim() || node.kind}**`, ...(time ? [time] : [])];
    if (node.kind === "draw" || node.passKind === "render") {
      this.hover?.cancel();
      const hover = (this.hover = new vscode.CancellationTokenSource());
      token.onCancellationRequested(() => hover.cancel());
      lines.push(...(await this.preview(node.path, hover.token).catch((error) => [escaped(messageOf(error))])));
      if (hover.token.isCancellationRequested) return undefined;
    }
    return new vscode.MarkdownString([...lines, `\`${node.path}\``].join("\n\n"));
  }

  private async preview(at: string, token: vscode.CancellationToken, size = previewSize): Promise<string[]> {
    const params = { at, maxWidth: size, maxHeight: size };
    const { picture, source, warnings } = await this.trace.call("attachments/thumbnail", params, token);
    if (picture.data.length > longestPicture) return this.preview(at, token, Math.floor(size * 0.8));
    const caption = `${source.resource} · ${describeImage(source.image)}`;
    return [`![Attachment](${pictureUrl(picture)})`, ...[caption, ...warnings].map(escaped)];
  }

  /** One at a time, so that what the user asks for never waits behind more than one. */
  private async fill() {
    this.filling = true;
    for (const [at] of this.waiting) {
      const budget = await thumbnailBudget(this.trace.call("cache/get", {}));
      // A failure leaves the icon; the tooltip gives the reason.
      const url = await this.trace
        .call("attachments/thumbnail", { at, maxWidth: thumbnailSize, maxHeight: thumbnailSize })
        .then(({ picture }) => pictureUrl(picture))
        .catch(() => "");
      const uri = url ? vscode.Uri.parse(url) : null;
      this.thumbnails.keep(at, uri, url.length, budget);
      const arrived = this.waiting.get(at);
      this.waiting.delete(at);
      if (!uri || !arrived) continue;
      this.arrivals.set(at, uri);
      arrived();
    }
    this.filling = false;
  }
}
