// What the program around the views allows them, and can do for them.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { ShaderChoice } from "../../generated/methods";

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
}

export const HostContext = createContext<Host>({});

export function useHost(): Host & { replayAllowed: boolean } {
  const host = useContext(HostContext);
  return { ...host, replayAllowed: host.replayAllowed ?? true };
}
