// The words and icons for an insight, in the views and in an editor's own lists.
import type { Insight, InsightCategory, InsightGpus, InsightSeverity, SavedTime } from "../../generated/methods";
import { counted, humanBytes, humanTime } from "../controls/wording";

export const categoryNames: Record<InsightCategory, string> = {
  memory: "Memory",
  bandwidth: "Bandwidth",
  performance: "Performance",
  apiUsage: "API Usage",
};

/** Each is the name of a codicon too. */
export const severityTones = { error: "error", warning: "warning", note: "info" } as const satisfies Record<
  InsightSeverity,
  string
>;

export const gpuNames: Record<InsightGpus, string> = {
  all: "all GPUs",
  tiled: "tiled GPUs",
  discrete: "discrete GPUs",
};

export const ifRepeated = "if the frames repeat";

export const countedInsights = (count: number): string => counted(count, "insight");

export const bytesSaved = ({ saved }: Insight): string | undefined =>
  saved && saved.bytes > 0
    ? `${humanBytes(saved.bytes)} of ${saved.kind === "memory" ? "memory" : "traffic in the trace"}`
    : undefined;

export function timeSaved({ savedNs, withinNoise }: SavedTime): string {
  if (withinNoise) return "time within noise";
  return `${savedNs < 0 ? "costs" : "saves"} ${humanTime(Math.abs(savedNs))}`;
}

const signedTime = (nanoseconds: number) => `${nanoseconds < 0 ? "−" : ""}${humanTime(Math.abs(nanoseconds))}`;

export const savedInterval = ({ lowNs, highNs }: SavedTime): string => `${signedTime(lowNs)} to ${signedTime(highNs)}`;

export const statusNames: Record<Insight["status"], string> = {
  advice: "Advice",
  proved: "Proved: outputs identical",
  withdrawn: "Withdrawn",
};
