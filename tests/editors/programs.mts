// Finds programs, built or installed, and tells what has become of their processes.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const built = (name) => join(process.env.VKSCOPE_BUILD, "bin", name);

export const onPath = (name) =>
  process.env.PATH.split(":")
    .map((folder) => join(folder, name))
    .find(existsSync);

/** Runs the case of a C++ test program that `pattern` names, which keeps its trace in the file that `variable` gives. */
export function captureScene(program, pattern, variable, file) {
  execFileSync(built(program), [`--test-case=${pattern}`], { env: { ...process.env, [variable]: file } });
}

export const childrenOf = (pid) =>
  readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
  );

/** A zombie does not run. */
export function isRunning(pid) {
  try {
    return /^\d+ \(.*\) [^Z]/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
