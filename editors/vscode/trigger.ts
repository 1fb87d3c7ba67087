// Capture Now: offered for as long as a debug session's program waits for triggers.
import * as vscode from "vscode";
import { setContext } from "./context";

export class Triggers {
  private readonly waiting = new Set<vscode.DebugSession>();
  private readonly button = vscode.window.createStatusBarItem("vkscope.trigger", vscode.StatusBarAlignment.Left);
  private readonly subscriptions = vscode.Disposable.from(
    this.button,
    vscode.debug.onDidTerminateDebugSession((session) => this.setWaiting(session, false)),
    vscode.debug.onDidReceiveDebugSessionCustomEvent(({ session, event, body }) => {
      if (event === "vkscope/waiting") this.setWaiting(session, (body as { waiting: boolean }).waiting);
    }),
  );

  constructor() {
    this.button.name = "vkscope: Capture Now";
    this.button.text = "$(device-camera) Capture Now";
    this.button.tooltip = "Capture the running program's next frame";
    this.button.command = "vkscope.trigger";
  }

  /** In the active session if that waits, else in the one that began to last. */
  async captureNow(): Promise<void> {
    const active = vscode.debug.activeDebugSession;
    const session = active && this.waiting.has(active) ? active : [...this.waiting].at(-1);
    await session?.customRequest("vkscope/trigger");
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private setWaiting(session: vscode.DebugSession, waiting: boolean) {
    if (waiting) this.waiting.add(session);
    else this.waiting.delete(session);
    if (this.waiting.size > 0) this.button.show();
    else this.button.hide();
    setContext("waiting", this.waiting.size > 0);
  }
}
