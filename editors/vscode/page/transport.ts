// Reaches the backend through the extension.
import type { Transport } from "../../views/client/transport";
import type { FromPage, ToPage } from "./messages";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

export const extension = acquireVsCodeApi();

export function onMessage(listener: (message: ToPage) => void): void {
  // A plugin's frame can post to this window too, but has another origin.
  window.addEventListener(
    "message",
    ({ data, origin }: MessageEvent<ToPage>) => origin === window.origin && listener(data),
  );
}

const waiting = new Map<string, (answer: Extract<ToPage, { kind: "answer" }>) => void>();
onMessage((message) => message.kind === "answer" && waiting.get(message.id)?.(message));

export const messageTransport: Transport = {
  async request(method, params, signal) {
    signal?.throwIfAborted();
    // Not a count: answers that were meant for the page's earlier load can still arrive.
    const id = crypto.randomUUID();
    const settled = new AbortController();
    try {
      return await new Promise((resolve, reject) => {
        waiting.set(id, ({ result, error }) => (error === undefined ? resolve(result) : reject(new Error(error))));
        const cancel = () => {
          extension.postMessage({ kind: "cancel", id });
          reject(signal?.reason as Error);
        };
        signal?.addEventListener("abort", cancel, { signal: settled.signal });
        extension.postMessage({ kind: "request", id, method, params });
      });
    } finally {
      waiting.delete(id);
      settled.abort();
    }
  },

  // When the backend is lost, the extension loads the page afresh, with the problem.
  listen(listener) {
    onMessage((message) => message.kind === "event" && listener.event(message.event));
    listener.connected(true);
  },
};
