// What the extension and its web view say to each other.
import type { OpenedTrace, ShaderChoice } from "../../generated/methods";
import type { Subject } from "../../views/client/insights";
import type { Tab, Target } from "../../views/client/tabs";
import type { BackendEvent } from "../../views/client/transport";

export interface Show {
  tab: Tab;
  target?: Target;
}

export interface Problem {
  message: string;
  /** Commands that may mend it, by title. */
  steps: Record<string, string>;
}

export interface PageState {
  trace?: OpenedTrace;
  problem?: Problem;
  /** Side B of a comparison, or why it is not open. */
  other?: OpenedTrace;
  otherProblem?: string;
  trusted: boolean;
  /** A debug session has yet to stop for the first time. */
  launching: boolean;
}

export type ToPage =
  | { kind: "state"; state: PageState }
  | { kind: "show"; show: Show }
  | { kind: "showInsights"; subject: Subject }
  | { kind: "event"; event: BackendEvent }
  | { kind: "answer"; id: string; result?: unknown; error?: string };

export type FromPage =
  | { kind: "ready" }
  | { kind: "request"; id: string; method: string; params: object }
  | { kind: "cancel"; id: string }
  | { kind: "step"; title: string }
  | { kind: "manageTrust" }
  | { kind: "compare"; other: "trace" | "none" | { device: string } }
  | { kind: "showOther"; node: string }
  | { kind: "openSource"; file: string; line: number }
  | { kind: "openShader"; file: string; line: number; node?: string }
  | { kind: "debugShader"; choice: ShaderChoice }
  | { kind: "saveFile"; name: string; contents: string | Uint8Array };
