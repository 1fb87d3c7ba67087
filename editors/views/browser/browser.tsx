// The entry point in a browser, which supplies what an editor otherwise would: a transport, a trace and a theme.
import { render } from "preact";
import { useState } from "preact/hooks";
import type { Comparing } from "../client/host";
import { messageOf, type Method, type Params, type Result, type Trace } from "../client/methods";
import type { Tab } from "../client/tabs";
import { Empty } from "../controls/controls";
import { fileName } from "../controls/wording";
import { Workbench } from "../workbench";
import { download } from "./download";
import { httpTransport } from "./http_transport";
import "./theme.css";

const call = <M extends Method>(method: M, params: Params<M>) =>
  httpTransport.request(method, params) as Promise<Result<M>>;

/** With several traces open, the address says which the page shows and which it compares that with. */
const fragment = (fields: Record<string, string>) => `#${new URLSearchParams(fields).toString()}`;

/** The server draws it for each run. */
async function policyNonce() {
  const { headers } = await fetch("index.html", { method: "HEAD" });
  return /'nonce-(\w+)'/.exec(headers.get("Content-Security-Policy") ?? "")?.[1];
}

function Page({ trace, compared, tab, nonce }: { trace: Trace; compared?: Trace; tab?: Tab; nonce?: string }) {
  const [other, setOther] = useState(compared);
  const [show] = useState(tab && { tab });
  const comparing: Comparing = {
    other,
    takesPath: true,
    async choose(choice) {
      const opened =
        choice &&
        (await ("device" in choice
          ? call("trace/open", { path: trace.path, device: choice.device })
          : call("trace/open", {
              path: choice.path,
              device: (await call("replay/last", { trace: trace.trace })).device,
            })));
      setOther(opened);
      history.replaceState(null, "", fragment({ trace: trace.trace, ...(opened && { compare: opened.trace }) }));
      if (other && other.trace !== trace.trace) await call("trace/close", { trace: other.trace });
    },
    showOther: (node) => other && window.open(fragment({ trace: other.trace, node }), "_blank", "noopener"),
  };
  return <Workbench transport={httpTransport} saveFile={download} {...{ trace, comparing, show, nonce }} />;
}

try {
  const [{ traces }, nonce] = await Promise.all([call("trace/list", {}), policyNonce()]);
  const wanted = new URLSearchParams(location.hash.slice(1));
  const named = (field: string) => traces.find(({ trace }) => trace === wanted.get(field));
  const trace = wanted.has("trace") ? named("trace") : traces.at(-1);
  if (!trace && traces.length > 0) throw new Error("That trace has been closed. Open this address without its # part.");
  if (!trace) throw new Error("No trace is open. Call trace/open and reload this page, or run vkscope view FILE.");
  const node = wanted.get("node");
  if (node) await call("position/goTo", { trace: trace.trace, node });
  const compared = named("compare");
  const tab = compared ? "Compare" : node ? "Attachments" : undefined;
  document.title = `${fileName(trace.path)} · vkscope`;
  render(<Page {...{ trace, compared, tab, nonce }} />, document.body);
} catch (error) {
  render(<Empty icon="warning">{messageOf(error)}</Empty>, document.body);
}
