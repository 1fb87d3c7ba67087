// Shows long work in a notification, where it can be cancelled.
import * as vscode from "vscode";
import { showFailure } from "./text";

type Work = (token: vscode.CancellationToken, report: (percentage: number) => void) => Promise<unknown>;

/** A failure is shown with `steps`, as by `showFailure`. */
export async function notifyWhile(title: string, steps: Record<string, string>, work: Work): Promise<void> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  await vscode.window.withProgress(options, async (progress, token) => {
    let reported = 0;
    try {
      await work(token, (percentage) => {
        progress.report({ increment: percentage - reported });
        reported = percentage;
      });
    } catch (error) {
      if (!token.isCancellationRequested) showFailure(error, steps);
    }
  });
}
