// The finished thumbnails that a view keeps, within its share of the trace's thumbnail budget.

/** The backend's whole images are far larger than these, and there may be several views. */
const share = 1 / 16;

/** The one least lately used goes first. */
export class KeptPictures<Picture> {
  private readonly kept = new Map<string, { picture: Picture; bytes: number }>();
  private held = 0;

  get bytes(): number {
    return this.held;
  }

  get(key: string): Picture | undefined {
    const entry = this.kept.get(key);
    if (entry && this.kept.delete(key)) this.kept.set(key, entry);
    return entry?.picture;
  }

  /** `length` is that of the picture's text, and `budget` the trace's whole one. */
  keep(key: string, picture: Picture, length: number, budget: number): void {
    const room = budget * share;
    const bytes = key.length + length;
    this.drop(key);
    if (bytes <= room) {
      this.kept.set(key, { picture, bytes });
      this.held += bytes;
    }
    for (const oldest of this.kept.keys()) {
      if (this.held <= room) break;
      this.drop(oldest);
    }
  }

  private drop(key: string) {
    this.held -= this.kept.get(key)?.bytes ?? 0;
    this.kept.delete(key);
  }
}

/** Zero when the backend has gone. */
export const thumbnailBudget = (use: Promise<{ thumbnails: { budget: number } }>): Promise<number> =>
  use.then(
    ({ thumbnails }) => thumbnails.budget,
    () => 0,
  );
