// What needs a trusted workspace, and how the user is told.
import * as vscode from "vscode";
import { needsDevice, type Method } from "../views/client/methods";
import { showFailure } from "./text";

/** A replay runs the trace's shaders on the user's driver. */
const replays = (method: Method) =>
  needsDevice(method) && method !== "devices/list" && !method.startsWith("profiling/");

/** A probe run or a proof is a replay too, which other methods make when they are asked to. */
const probes = ({ probe, prove, view }: { probe?: boolean; prove?: boolean; view?: { probe?: boolean } }) =>
  probe === true || prove === true || view?.probe === true;

/** So is all profiling, but for what only reads the trace or an earlier profile. */
const profiles = (method: Method, { measure }: { measure?: boolean }) =>
  method.startsWith("profiling/") && measure !== false && !/\/(status|cancel|source)$/.test(method);

const needsTrust = "Replaying runs the trace's shaders on your driver, so it needs a trusted workspace.";

/** Throws for a call that would run the trace's shaders in a workspace that is not trusted. */
export function checkTrust(method: Method, params: object): void {
  const runsShaders = replays(method) || probes(params) || profiles(method, params);
  if (runsShaders && !vscode.workspace.isTrusted) throw new Error(needsTrust);
}

/** For a command. When it is false, the user has been given the reason, and a way to trust the workspace. */
export function requireTrust(reason = needsTrust): boolean {
  if (!vscode.workspace.isTrusted) showFailure(reason, { "Manage Trust": "workbench.trust.manage" });
  return vscode.workspace.isTrusted;
}
