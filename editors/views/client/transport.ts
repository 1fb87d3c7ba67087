// All that the views know of their host: a browser and an editor each implement this.
import type { Events } from "../../generated/methods";

export type BackendEvent = { [M in keyof Events]: { method: M; params: Events[M]["params"] } }[keyof Events];

/** The reason of a request that the user stopped. */
export class Cancelled extends Error {}

export interface Listener {
  event(event: BackendEvent): void;
  /** Called with true each time that events begin to flow, and with false when the backend is lost. */
  connected(connected: boolean, nextStep?: string): void;
}

export interface Transport {
  /** Rejects with an Error whose message is for the user. Aborting cancels the request in the backend. */
  request(method: string, params: object, signal?: AbortSignal): Promise<unknown>;
  listen(listener: Listener): void;
}
