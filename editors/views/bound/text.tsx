// A table cell's text, whole in its tooltip where the cell cuts it short.
export const Text = ({ children, faint }: { children?: string; faint?: boolean }) => (
  <span class={faint ? "label faint" : "label"} title={children}>
    {children}
  </span>
);
