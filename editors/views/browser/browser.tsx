// The entry point in a browser, which supplies what an editor otherwise would: a transport, a trace and a theme.
import { render } from "preact";
import { messageOf, type Result } from "../client/session";
import { Empty } from "../controls/controls";
import { fileName } from "../controls/wording";
import { Workbench } from "../workbench";
import { download } from "./download";
import { httpTransport } from "./http_transport";
import "./theme.css";

try {
  const { traces } = (await httpTransport.request("trace/list", {})) as Result<"trace/list">;
  const trace = traces.at(-1);
  if (!trace) throw new Error("No trace is open. Call trace/open and reload this page, or run vkscope view FILE.");
  document.title = `${fileName(trace.path)} · vkscope`;
  render(<Workbench transport={httpTransport} trace={trace} saveFile={download} />, document.body);
} catch (error) {
  render(<Empty icon="warning">{messageOf(error)}</Empty>, document.body);
}
