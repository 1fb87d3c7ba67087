// Chooses which of a table's columns are shown.
import { useRef, useState } from "preact/hooks";
import { Tool } from "./controls";
import "./table.css";

interface ChooserProps<Key extends string> {
  columns: { key: Key; title: string }[];
  hidden: readonly Key[];
  onChange: (hidden: Key[]) => void;
}

export function ColumnChooser<Key extends string>({ columns, hidden, onChange }: ChooserProps<Key>) {
  const [open, setOpen] = useState(false);
  const chooser = useRef<HTMLDivElement>(null);
  const flip = (key: Key) => onChange(hidden.includes(key) ? hidden.filter((each) => each !== key) : [...hidden, key]);
  return (
    <div
      ref={chooser}
      class="column-chooser"
      onFocusOut={(event) => chooser.current?.contains(event.relatedTarget as Node) || setOpen(false)}
      onKeyDown={(event) => {
        if (event.key !== "Escape") return;
        chooser.current?.querySelector("button")?.focus();
        setOpen(false);
      }}
    >
      <Tool icon="settings" label="Choose Columns" pressed={open} onClick={() => setOpen(!open)} />
      {open && (
        <div class="widget" role="group" aria-label="Columns" tabIndex={-1}>
          {columns.map(({ key, title }) => (
            <label key={key} class="line">
              <input type="checkbox" checked={!hidden.includes(key)} onChange={() => flip(key)} />
              {title}
            </label>
          ))}
        </div>
      )}
    </div>
  );
}
