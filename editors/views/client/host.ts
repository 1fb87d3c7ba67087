// What the program around the views allows them, and can do for them.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { OpenedTrace, ShaderChoice } from "../../generated/methods";

/** Another trace, or this one on another device. */
export type OtherChoice = { path: string } | { device: string };

/** The host opens and closes side B of a comparison, since it decides which files the views may open. */
export interface Comparing {
  other?: OpenedTrace;
  /** Why the one that was chosen is not open. */
  problem?: string;
  /** The user types a path in the view. Otherwise the host ignores a choice's path, and asks for a file itself. */
  takesPath?: boolean;
  /** With no choice, ends the comparison. */
  choose: (choice: OtherChoice | undefined) => Promise<void>;
  /** Shows a node of side B in views of its own. */
  showOther?: (node: string) => void;
}

export interface Host {
  /** False in a workspace that is not trusted: the views then send no request that needs a device, and say why. */
  replayAllowed?: boolean;
  /** Offers the user to trust the workspace. */
  manageTrust?: () => void;
  /** Opens a file of the program's source at a line, from 1. The path comes from the trace, so it may be anything. */
  openSource?: (file: string, line: number) => void;
  /** Opens the user's own copy of a shader's file, given by its id, with the costs of a node or of the whole trace. */
  openShader?: (file: string, line: number, node?: string) => void;
  /** Stops the editor's own debugger in that invocation. */
  debugShader?: (choice: ShaderChoice) => void;
  /** Lets the user save a file, for which `name` is a suggestion. */
  saveFile?: (name: string, contents: string | Uint8Array<ArrayBuffer>) => void;
  /** Without it, there is no tab Compare. */
  comparing?: Comparing;
  /** With which the page's content security policy admits the inline scripts and styles of plugins' web views. */
  nonce?: string;
}

export const HostContext = createContext<Host>({});

export function useHost(): Host & { replayAllowed: boolean } {
  const host = useContext(HostContext);
  return { ...host, replayAllowed: host.replayAllowed ?? true };
}
