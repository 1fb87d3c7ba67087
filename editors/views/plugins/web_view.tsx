// A plugin's own HTML in a sandboxed frame, and the bridge through which it calls methods.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { PluginView } from "../../generated/methods";
import { useHost } from "../client/host";
import { messageOf, needsDevice, type Method } from "../client/methods";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { useTabs } from "../client/tabs";
import { Failure, Spinner } from "../controls/controls";
import { admitted, frameAddress, themeOf, type FromFrame, type ToFrame } from "./frame";

/** Besides its plugin's own. None of these opens a trace, or reads or writes a file. */
const bridged =
  /^(summary\/(get|preview)$|(attachments|bindings|buffers|geometry|insights|memory|navigator|pixel|position|textures)\/)/;

function useBridge(view: PluginView) {
  const session = useSession();
  const tabs = useTabs();
  const { replayAllowed } = useHost();
  return async ({ method, params }: FromFrame, signal: AbortSignal): Promise<unknown> => {
    if (typeof method !== "string" || typeof params !== "object" || !params || Array.isArray(params))
      throw new Error("vkscope.call takes a method's name and an object.");
    const { node, id } = params as Record<string, unknown>;
    if (method === "$/showResource") return tabs.open("Resource", { opened: { id: String(id) } });
    if (method === "$/showNode") {
      await session.call("position/goTo", { node: String(node) });
      return tabs.open("Attachments");
    }
    if (!bridged.test(method) && !session.plugins.of(view)?.methods.includes(method))
      throw new Error(`A web view may not call ${method}. Give the plugin a method of its own that does.`);
    if (!replayAllowed && needsDevice(method as Method)) throw new Error(`${method} needs a trusted workspace.`);
    return session.call(method as Method, { ...params, trace: session.trace.trace }, signal);
  };
}

function Frame({ view, html }: { view: PluginView; html: string }) {
  const { nonce = "" } = useHost();
  const node = useSession().position.value?.node;
  const [{ port1: port, port2: farEnd }] = useState(() => new MessageChannel());
  const send = (message: ToFrame) => port.postMessage(message);
  const bridge = useBridge(view);
  const answer = useRef(bridge);
  answer.current = bridge;

  useLayoutEffect(() => send({ kind: "selection", node }), [node?.path]);
  useLayoutEffect(() => {
    const end = new AbortController();
    port.onmessage = ({ data }: MessageEvent<FromFrame | null>) => {
      const id = Number(data?.id);
      answer.current(data ?? {}, end.signal).then(
        (result) => send({ kind: "answer", id, result }),
        (error: unknown) => send({ kind: "answer", id, error: messageOf(error) }),
      );
    };
    // An editor sets its theme on the root element. A browser's follows light and dark by itself, but not contrast.
    const sendTheme = () => send({ kind: "theme", css: themeOf(document.body) });
    const observer = new MutationObserver(sendTheme);
    observer.observe(document.documentElement, { attributes: true });
    matchMedia("(prefers-contrast: more)").addEventListener("change", sendTheme, { signal: end.signal });
    sendTheme();
    send({ kind: "page", html: admitted(html, nonce) });
    return () => {
      end.abort();
      observer.disconnect();
      port.close();
    };
  }, []);

  // Only the frame's first document gets the port, in which the messages have waited.
  const connected = useRef(false);
  return (
    <iframe
      title={view.title}
      sandbox="allow-scripts"
      referrerpolicy="no-referrer"
      src={frameAddress(nonce)}
      onLoad={({ currentTarget }) => {
        if (!connected.current) currentTarget.contentWindow?.postMessage(undefined, "*", [farEnd]);
        connected.current = true;
      }}
    />
  );
}

export function WebView({ view, version }: { view: PluginView; version: number }) {
  const query = useQuery("plugins/page", { view: view.id }, { version, progress: `Asking ${view.plugin}` });
  if (query.busy || query.refreshing) return <Spinner />;
  return query.value ? <Frame view={view} html={query.value.html} /> : <Failure of={query} />;
}
