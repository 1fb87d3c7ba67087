// The document in which a plugin's web view runs, and what it and the page say to each other.

export type ToFrame =
  | { kind: "theme"; css: string }
  | { kind: "page"; html: string }
  | { kind: "selection"; node?: object }
  | { kind: "answer"; id: number; result?: unknown; error?: string };

/** It comes from the plugin's script, so it may be anything. */
export interface FromFrame {
  id?: unknown;
  method?: unknown;
  params?: unknown;
}

/** Runs in the frame, as text, so it can use nothing from outside itself. */
function start() {
  const open = ({ ports: [port] }: MessageEvent) => {
    if (!port) return;
    const theme = new CSSStyleSheet();
    const waiting = new Map<number, (answer: { result?: unknown; error?: string }) => void>();
    const listeners: ((node?: object) => void)[] = [];
    let selection: object | undefined;
    let requests = 0;
    const call = (method: string, params: object = {}) =>
      new Promise((resolve, reject) => {
        const id = ++requests;
        waiting.set(id, ({ result, error }) => (error === undefined ? resolve(result) : reject(new Error(error))));
        port.postMessage({ id, method, params });
      });
    const vkscope = {
      call,
      showNode: (node: string) => call("$/showNode", { node }),
      showResource: (id: string) => call("$/showResource", { id }),
      onSelection(listener: (node?: object) => void) {
        listeners.push(listener);
        listener(selection);
      },
    };
    Object.assign(window, { vkscope });
    port.onmessage = ({ data }: MessageEvent<ToFrame>) => {
      if (data.kind === "theme") theme.replaceSync(data.css);
      else if (data.kind === "selection") {
        selection = data.node;
        for (const listener of listeners) listener(selection);
      } else if (data.kind === "answer") {
        waiting.get(data.id)?.(data);
        waiting.delete(data.id);
      } else {
        document.open();
        document.adoptedStyleSheets = [theme];
        document.write(data.html);
        document.close();
      }
    };
  };
  window.addEventListener("message", open, { once: true });
}

/**
 * A frame inherits the page's policy, which admits only what has the nonce; its own admits only what is inline. So
 * nothing can be fetched. It is a data: address, since a srcdoc frame could read the page's address, with the token.
 */
export function frameAddress(nonce: string): string {
  const policy =
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; " +
    "base-uri 'none'; form-action 'none'";
  const html = `<!doctype html><meta http-equiv="Content-Security-Policy" content="${policy}">
    <script nonce="${nonce}">(${start.toString()})()</script>`;
  return `data:text/html;charset=utf-8,${encodeURIComponent(html)}`;
}

/** Without quotes, the attribute leaves a script whole even where such a tag is inside one of its strings. */
export const admitted = (html: string, nonce: string): string =>
  `<!doctype html>${html.replace(/<(script|style)(?=[\s>])/gi, `<$1 nonce=${nonce}`)}`;

const themeVariables = `font-family font-size editor-font-family foreground descriptionForeground focusBorder
  editor-background sideBar-background panel-border input-background input-border button-background button-foreground
  button-hoverBackground list-hoverBackground list-activeSelectionBackground textLink-foreground editorError-foreground
  editorWarning-foreground editorInfo-foreground charts-blue charts-orange charts-purple charts-green contrastBorder`;

/** In a layer, so that any rule of the plugin's own outweighs it. */
export function themeOf(element: Element): string {
  const style = getComputedStyle(element);
  const values = themeVariables.split(/\s+/).flatMap((name) => {
    const value = style.getPropertyValue(`--vscode-${name}`);
    return value ? `--vscode-${name}: ${value};` : [];
  });
  return `@layer vkscope {
    :root { color-scheme: ${style.colorScheme}; ${values.join(" ")} }
    body {
      margin: 12px 16px;
      color: var(--vscode-foreground);
      background: var(--vscode-editor-background);
      font: var(--vscode-font-size) / 1.4 var(--vscode-font-family);
    }
    a { color: var(--vscode-textLink-foreground); }
    code, pre { font-family: var(--vscode-editor-font-family); }
  }`;
}
