// One `vkscope serve` process, as typed calls and events.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import {
  createMessageConnection,
  ResponseError,
  StreamMessageReader,
  StreamMessageWriter,
  type MessageConnection,
} from "vscode-jsonrpc/node";
import type { Method, Params, Result } from "../views/client/methods";
import type { BackendEvent } from "../views/client/transport";
import { backendLaunch } from "./settings";

/** The process could not start, or has ended. */
export class BackendLost extends Error {}

const keptErrorOutput = 400;

export class Backend {
  readonly command = backendLaunch();
  /** By which the debug adapter finds this backend. */
  readonly name = `vscode-${randomUUID().slice(0, 8)}`;
  private readonly events = new vscode.EventEmitter<BackendEvent>();
  readonly onEvent = this.events.event;
  /** Resolves at the first answer, and rejects with `BackendLost` if none will come. */
  readonly ready: Promise<unknown>;
  readonly lost: Promise<BackendLost>;
  private readonly connection: MessageConnection;
  private readonly child;
  private answered = false;

  constructor(log: vscode.LogOutputChannel) {
    const { program, args, options, cwd, env } = this.command;
    const typed = [program, ...args].join(" ");
    log.info(`Starting ${typed} serve`);
    this.child = spawn(program, [...args, "serve", "--name", this.name, ...options], { cwd, env });
    let lastWords = "";
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => {
      log.warn(text.trimEnd());
      lastWords = (lastWords + text).slice(-keptErrorOutput);
    });
    this.lost = new Promise((resolve) => {
      const refuse = (reason: string) =>
        resolve(
          new BackendLost(
            `Cannot start "${typed}": ${reason}. Install vkscope, or put its path in the setting vkscope.command.`,
          ),
        );
      this.child.on("error", ({ code, message }: NodeJS.ErrnoException) =>
        refuse({ ENOENT: "there is no such program", EACCES: "it is not an executable file" }[code ?? ""] ?? message),
      );
      this.child.on("close", (status, signal) => {
        const how = `${signal ?? `status ${status}`}${lastWords.trim() && ` (${lastWords.trim()})`}`;
        log.info(`${typed} ended with ${how}`);
        if (this.answered) resolve(new BackendLost(`vkscope ended with ${how}. Restart it to go on.`));
        else refuse(`it ended with ${how}`);
      });
    });

    const reader = new StreamMessageReader(this.child.stdout);
    this.connection = createMessageConnection(reader, new StreamMessageWriter(this.child.stdin));
    const forward = (method: string, params: unknown) => this.events.fire({ method, params } as BackendEvent);
    this.connection.onNotification(forward);
    this.connection.onUnhandledProgress((params) => forward("$/progress", params));
    // What is on the other end is no backend, so no answer will ever come.
    reader.onError((error) => {
      log.error(error);
      lastWords ||= "its output is not JSON-RPC";
      this.child.kill();
    });
    this.connection.listen();
    void this.lost.then(() => this.connection.dispose());
    this.ready = this.call("trace/list", {}).then(() => (this.answered = true));
  }

  async call<M extends Method>(method: M, params: Params<M>, token?: vscode.CancellationToken): Promise<Result<M>> {
    try {
      return await (token
        ? this.connection.sendRequest<Result<M>>(method, params, token)
        : this.connection.sendRequest<Result<M>>(method, params));
    } catch (error) {
      // The library's own failures are in this range, and the reason for them is the process's end.
      const fromBackend = error instanceof ResponseError && (error.code < -32099 || error.code > -32000);
      throw fromBackend ? error : await this.lost;
    }
  }

  /** The signal cancels what is running; the end of the input reaches a backend behind ssh too. */
  stop(): void {
    this.child.stdin.end();
    this.child.kill();
  }
}
