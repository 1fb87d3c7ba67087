// Where the debugger begins, and how it finds that place again in a shader that has been edited.
import type { ShaderStep } from "../../generated/methods";
import type { Params } from "../client/methods";
import type { Session } from "../client/session";
import type { Choice } from "./choice";

export type Place = Pick<ShaderStep, "file" | "line">;

/** A step's line, with the text that it was counted in. */
export interface Mark extends Place {
  shader: string;
  text?: string;
}

/** An invocation, and the step of it to begin with. */
export interface Start {
  choice: Choice;
  step?: number;
  /** Only this line's steps are listed. */
  only?: Place;
  /** It was switched to at a step that it did not run. */
  diverged?: boolean;
  mark?: Mark;
}

export const codeOf = (shader: string, file: string): Params<"shader/code"> => ({
  shader,
  form: file ? "source" : "disassembly",
  file: file || undefined,
});

/** The visit of the marked line that is nearest to the old step. If that line no longer runs, the step of that number. */
export async function afterEdit(session: Session, old: Start, signal: AbortSignal): Promise<Start> {
  const { choice, mark, only, step = 0 } = old;
  const list = (params: Partial<Params<"shader/debug">>) =>
    session.callWithProgress("Running the shader", "shader/debug", { ...choice, ...params }, signal);
  if (mark) {
    const earlier = mark.text === undefined ? undefined : { text: mark.text, line: mark.line };
    const now = await session.call("shader/code", { ...codeOf(mark.shader, mark.file), earlier, limit: 0 }, signal);
    const place = { file: mark.file, line: now.line ?? mark.line };
    const visits: number[] = [];
    for (let more = true; more;) {
      const { steps, total } = await list({ ...place, offset: visits.length, limit: 600 });
      visits.push(...steps.map(({ index }) => index));
      more = steps.length > 0 && visits.length < total && (visits.at(-1) ?? 0) < step;
    }
    const [nearest] = visits.sort((a, b) => Math.abs(a - step) - Math.abs(b - step));
    if (nearest !== undefined) return { choice, step: nearest, only: only && place };
  }
  const { total } = await list({ limit: 0 });
  return { choice, step: Math.max(0, Math.min(step, total - 1)) };
}
