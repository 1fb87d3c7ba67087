// A drop-down list, alone or after its label.

/** A value that is its own title, or a value and its title. */
type Option<Value> = Value | readonly [value: Value, title: string, disabled?: boolean];

export const optionsOf = <Value extends string>(titles: Record<Value, string>) =>
  Object.entries(titles) as [Value, string][];

/** Each title's value is its index. */
export const numbered = (titles: readonly string[]) => [...titles.entries()];

interface Props<Value> {
  label: string;
  title?: string;
  value: Value | undefined;
  options: readonly Option<Value>[];
  onChange: (value: NoInfer<Value>) => void;
}

export function Select<Value extends string | number>({ label, title, value, options, onChange }: Props<Value>) {
  const all = options.map((option) =>
    typeof option === "object" ? option : ([option, String(option), false] as const),
  );
  const choose = (index: number) => all[index] && onChange(all[index][0]);
  return (
    <select
      aria-label={label}
      title={title}
      value={value}
      onChange={(event) => choose(event.currentTarget.selectedIndex)}
    >
      {all.map(([each, text, disabled]) => (
        <option key={each} value={each} disabled={disabled}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function LabelledSelect<Value extends string | number>(props: Props<Value>) {
  return (
    <label class="line">
      <span class="faint">{props.label}</span>
      <Select {...props} />
    </label>
  );
}
