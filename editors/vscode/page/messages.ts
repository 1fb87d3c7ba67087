// What the extension and its web view say to each other.
import type { OpenedTrace } from "../../generated/methods";
import type { BackendEvent } from "../../views/client/transport";

export type Tab = "Summary" | "Attachments" | "Call";

export interface Problem {
  message: string;
  /** Commands that may mend it, by title. */
  steps: Record<string, string>;
}

export interface PageState {
  trace?: OpenedTrace;
  problem?: Problem;
  trusted: boolean;
  /** A debug session has yet to stop for the first time. */
  launching: boolean;
}

export type ToPage =
  | { kind: "state"; state: PageState }
  | { kind: "show"; tab: Tab }
  | { kind: "event"; event: BackendEvent }
  | { kind: "answer"; id: string; result?: unknown; error?: string };

export type FromPage =
  | { kind: "ready" }
  | { kind: "request"; id: string; method: string; params: object }
  | { kind: "cancel"; id: string }
  | { kind: "step"; title: string }
  | { kind: "manageTrust" }
  | { kind: "openSource"; file: string; line: number };
