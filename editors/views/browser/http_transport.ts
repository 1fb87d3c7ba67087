// Reaches the backend that served the page. Paths are relative, so they carry the token in the page's address.
import type { BackendEvent, Transport } from "../client/transport";

interface Answer {
  result?: unknown;
  error?: { message: string };
}

export const httpTransport: Transport = {
  // The backend cancels a request whose connection closes, which is what aborting does.
  async request(method, params, signal) {
    let answer: Answer;
    try {
      const body = JSON.stringify({ jsonrpc: "2.0", id: 0, method, params });
      const response = await fetch("rpc", { method: "POST", body, signal });
      answer = (await response.json()) as Answer;
    } catch (cause) {
      signal?.throwIfAborted();
      throw new Error("vkscope does not answer. Run vkscope view again, and open the address that it prints.", {
        cause,
      });
    }
    if (answer.error) throw new Error(answer.error.message);
    return answer.result;
  },

  // A browser keeps only six connections to a server for all its tabs, so a hidden tab gives up its stream.
  listen(listener) {
    let source: EventSource | undefined;
    const follow = () => {
      source?.close();
      if (document.hidden) return;
      source = new EventSource("events");
      source.onopen = () => listener.connected(true);
      source.onerror = () => listener.connected(false, "Run it again, and open the address that it prints.");
      source.onmessage = ({ data }: MessageEvent<string>) => listener.event(JSON.parse(data) as BackendEvent);
    };
    document.addEventListener("visibilitychange", follow);
    follow();
  },
};
