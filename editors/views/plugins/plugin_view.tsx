// The tab of a third-party plugin's view, which says whose it is, and the notices of plugins that have failed.
import { useState } from "preact/hooks";
import type { PluginView } from "../../generated/methods";
import { useSession } from "../client/session";
import { Empty, Icon, Notice, Tool } from "../controls/controls";
import { sentence } from "../controls/wording";
import "./plugins.css";
import { TableView } from "./table_view";
import { WebView } from "./web_view";

export function PluginName({ name }: { name: string }) {
  return (
    <span class="named plugin-name" title={`From the plugin ${name}`}>
      <Icon name="extensions" />
      {name}
    </span>
  );
}

export function FailedPlugins() {
  return (
    <>
      {useSession().plugins.failed.value.map(({ name, problem }, index) => (
        <Notice key={index} tone="warning">
          {sentence(problem ?? `The plugin ${name} has failed`)}
        </Notice>
      ))}
    </>
  );
}

export function PluginTab({ view }: { view: PluginView }) {
  const plugin = useSession().plugins.of(view);
  const [version, setVersion] = useState(0);
  const View = view.kind === "table" ? TableView : WebView;
  return (
    <div class="plugin-view">
      <header class="line">
        <h2 class="label">{view.title}</h2>
        <span class="line faint">
          <PluginName name={view.plugin} />
        </span>
        <Tool icon="refresh" label="Refresh" disabled={!!plugin?.problem} onClick={() => setVersion(version + 1)} />
      </header>
      {plugin?.problem ? (
        <Empty icon="debug-disconnect tone-error">
          <p role="alert">{sentence(plugin.problem)}</p>
          <p>Restart vkscope to try it again.</p>
        </Empty>
      ) : (
        <View view={view} version={version} />
      )}
    </div>
  );
}
