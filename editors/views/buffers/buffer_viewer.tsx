// A buffer as a table: by the layout that a command gives it, by one that the user types, or as a tensor.
import { useRef, useState } from "preact/hooks";
import type { BufferLayout, BufferLayouts, BufferPage, BufferView } from "../../generated/methods";
import { useHeld } from "../client/held";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Empty, Failure, NodeLink, Notice, Notices, Spinner, Tool, Waiting } from "../controls/controls";
import { Restricted } from "../controls/restricted";
import { SaveBar } from "../controls/save_bar";
import { LabelledSelect } from "../controls/select";
import { counted, grouped, humanBytes, sentence } from "../controls/wording";
import { Origin, whyThisValue } from "../origin/origin_panel";
import type { ViewerProps } from "../resource/viewer";
import "./buffers.css";
import { Cells, hex, type Cell, type OpenedBuffer } from "./cells";
import { dtypes, LayoutEditor, placeOf, Slicer, TextField, type Slicing } from "./fields";
import { Search } from "./search";

const pageRows = 32;
const pageColumns = 64;
const formats = { npy: "NumPy", csv: "CSV", bin: "Raw bytes" };

/** What the user has typed, which outlasts the buffer that it was typed for. */
const firstForm = { layout: "vec4 value;", packing: "", dtype: "", shape: "", strides: "" };
type Form = typeof firstForm;

/** As users write it: "4096", "0x1000" or "4,096". */
const wholeNumber = (typed: string) =>
  /^(0x[\da-f]{1,12}|\d{1,15})$/i.test(typed.replace(/[\s,_]/g, "")) ? Number(typed.replace(/[\s,_]/g, "")) : undefined;

function layoutOpened(layouts: BufferLayout[], { descriptor, vertexBinding, role, offset }: OpenedBuffer) {
  const place = descriptor
    ? [descriptor.set, descriptor.binding, descriptor.element].join()
    : vertexBinding?.toString();
  if (place !== undefined) return layouts.find(({ binding }) => binding?.join() === place);
  return layouts.find((each) => (role ? each.role === role : offset === undefined || each.byteOffset === offset));
}

function OriginOfCell({ id, at, page, selected }: { id: string; at?: string; page: BufferPage; selected?: Cell }) {
  // The cell may be scrolled off the page.
  const known = useRef<{ selected?: Cell; offset?: number; size?: number }>({});
  const row = selected && page.rows[selected.row - page.row];
  const column = (selected?.column ?? 0) - page.column;
  if (row || known.current.selected !== selected)
    known.current = { selected, offset: row?.offsets[column], size: row?.sizes[column] };
  const { offset, size } = known.current;
  return (
    <section class="origin-of-cell" aria-label={whyThisValue}>
      {size ? <Origin place={{ resource: id, at, offset, size }} /> : <p class="faint">Select a cell.</p>}
    </section>
  );
}

interface ContentsProps extends ViewerProps {
  opened: OpenedBuffer;
  given: BufferLayouts;
  form: Form;
  setForm: (form: Form) => void;
}

function Contents({ id, name, at, opened, given, form, setForm }: ContentsProps) {
  const session = useSession();
  const [chosen, setChosen] = useState<string>();
  const [mode, setMode] = useState<string>();
  const [member, setMember] = useState<string>();
  const [offset, setOffset] = useState("");
  const [slicing, setSlicing] = useState<Slicing>({});
  const [selected, setSelected] = useState<Cell>();
  const [row, setRow] = useState(0);
  const [column, setColumn] = useState(0);
  const [wanted, setWanted] = useState("");
  const [tables, setTables] = useState(0);
  const [saving, setSaving] = useState(false);
  const [asking, setAsking] = useState(false);

  const restart = () => {
    setSelected(undefined);
    setRow(0);
    setColumn(0);
    setTables(tables + 1);
  };
  const relayOut = () => {
    setMember(undefined);
    setSlicing({});
    restart();
  };
  const edit = (key: keyof Form) => (value: string) => {
    setForm({ ...form, [key]: value });
    relayOut();
  };
  const select = (cell: Cell) => {
    setSelected(cell);
    setColumn(cell.column - (cell.column % pageColumns));
  };

  // A choice goes by title, so that it lasts from one command to the next.
  const bound =
    chosen === undefined && !opened.source
      ? layoutOpened(given.layouts, opened)
      : given.layouts.find(({ title }) => title === chosen);
  const asOpened = !bound && chosen !== "";
  const isPart = !!(opened.source || opened.offset) || (opened.size ?? given.bytes) < given.bytes;
  const source = bound?.source ?? (asOpened ? opened.source : undefined);
  const shownAs = mode ?? (source ? "bound" : "tensor");
  const typedOffset = wholeNumber(offset);
  const dtype = form.dtype || (source ? undefined : "float32");
  const view: BufferView = {
    source,
    byteOffset: typedOffset ?? (asOpened ? opened.offset : undefined),
    byteSize: asOpened && typedOffset === undefined ? opened.size : undefined,
    ...(shownAs === "tensor"
      ? { dtype, shape: form.shape, strides: form.strides, ...slicing }
      : {
          member,
          ...(shownAs === "typed" || !source ? { layout: form.layout, packing: form.packing || undefined } : {}),
        }),
  };
  const subject = { resource: id, at, view };
  const first = Math.max(0, row - (row % pageRows) - pageRows);
  const query = useQuery(
    "buffers/page",
    { ...subject, row: first, rows: 5 * pageRows, column, columns: pageColumns },
    { delay: 30 },
  );
  const page = query.error === undefined ? query.value : undefined;

  const goTo = ({ totalRows, totalColumns }: BufferPage) => {
    // In a wide table "5,100" is a row and a column.
    const grouping = totalColumns <= 100 || /\S\s+\d/.test(wanted);
    const [toRow, toColumn = selected?.column ?? column] = wanted
      .replace(/(?<=\d),(?=\d{3}\b)/g, grouping ? "" : " ")
      .split(/[\s,[\]]+/)
      .filter(Boolean)
      .map((word) => wholeNumber(word) ?? NaN);
    if (toRow !== undefined && toRow < totalRows && toColumn < totalColumns) select({ row: toRow, column: toColumn });
    else
      session.report(
        `There is no such cell: rows run to ${grouped(totalRows - 1)}, and columns to ${grouped(totalColumns - 1)}`,
      );
  };
  const ranges: [string, string][] = [
    ...given.layouts.map(({ title }): [string, string] => [title, title]),
    ...(isPart ? [["@", `From ${hex(opened.offset ?? 0)}`] as [string, string]] : []),
    ["", "Whole buffer"],
  ];
  const modes: [string, string][] = [
    ["bound", "As bound"],
    ["typed", "Typed layout"],
    ["tensor", "Tensor"],
  ];
  const typing = shownAs === "typed" || (shownAs === "bound" && !source);

  return (
    <div class="buffer-viewer">
      <div class="buffer-tools">
        <LabelledSelect
          label="Range"
          value={bound?.title ?? (asOpened && isPart ? "@" : "")}
          options={ranges}
          onChange={(title) => {
            setChosen(title);
            setOffset("");
            relayOut();
          }}
        />
        <LabelledSelect
          label="Show"
          value={typing ? "typed" : shownAs}
          options={modes.slice(source ? 0 : 1)}
          onChange={(to) => {
            setMode(to);
            relayOut();
          }}
        />
        {page && page.members.length > 1 && (
          <LabelledSelect
            label="Member"
            value={page.member ?? ""}
            options={page.members}
            onChange={(to) => {
              setMember(to);
              restart();
            }}
          />
        )}
        {typing && (
          <LabelledSelect
            label="Packing"
            value={form.packing}
            options={[["", "As declared"], "std430", "std140", "scalar"]}
            onChange={edit("packing")}
          />
        )}
        <TextField
          label="Offset"
          value={offset}
          placeholder={page && String(page.byteOffset)}
          onInput={(to) => {
            setOffset(to);
            setSlicing({ axes: slicing.axes });
            restart();
          }}
        />
      </div>
      {shownAs === "tensor" && (
        <div class="buffer-tools">
          <LabelledSelect
            label="Type"
            value={dtype ?? ""}
            options={source ? [["", "As bound"], ...dtypes] : dtypes}
            onChange={edit("dtype")}
          />
          <TextField label="Shape" size={14} value={form.shape} placeholder="-1, 64" onInput={edit("shape")} />
          <TextField label="Strides" size={14} value={form.strides} placeholder="Packed" onInput={edit("strides")} />
          {page && (
            <Slicer
              shape={page.shape}
              value={slicing}
              onChange={(to) => {
                if (to.axes !== slicing.axes) restart();
                setSlicing(to);
              }}
            />
          )}
        </div>
      )}
      {typing && <LayoutEditor text={form.layout} error={query.error} onInput={edit("layout")} />}
      {offset.trim() && typedOffset === undefined && (
        <Notice tone="error">The offset must be a whole number of bytes, such as 256 or 0x100.</Notice>
      )}
      {!placeOf(query.error) && <Failure of={query} />}
      <Notices tone="warning" of={page?.warnings.map(sentence)} />
      {!page && query.busy && (
        <Waiting>
          <p>Replaying…</p>
        </Waiting>
      )}
      {page && (
        <>
          <div class="buffer-tools">
            <Search
              subject={subject}
              from={selected}
              onFound={(match) => {
                if (match.slice.length > 2) setSlicing({ ...slicing, slice: match.slice });
                select({ row: match.row, column: match.column });
              }}
            />
            <TextField
              label="Go to"
              value={wanted}
              placeholder="row, column"
              onInput={setWanted}
              onEnter={() => goTo(page)}
            />
            <Tool icon="type-hierarchy" label={whyThisValue} pressed={asking} onClick={() => setAsking(!asking)} />
            <Tool icon="save" label="Save As" pressed={saving} onClick={() => setSaving(!saving)} />
          </div>
          {saving && (
            <SaveBar
              {...{ name, formats }}
              paramsFor={(format) => ({
                resource: id,
                at,
                // A file holds every slice of a tensor.
                ...(format !== "bin" && { ...view, axes: undefined, slice: undefined }),
                byteOffset: page.byteOffset,
                byteSize: page.byteSize,
              })}
              onClose={() => setSaving(false)}
            />
          )}
          {page.totalRows === 0 ? (
            <Empty icon="table">
              <p>The range is too short for one row. Choose another offset or layout.</p>
            </Empty>
          ) : (
            <Cells
              key={tables}
              page={page}
              busy={query.busy}
              selected={selected}
              onSelect={select}
              onScrolledTo={setRow}
            />
          )}
          {asking && <OriginOfCell {...{ id, at, page, selected }} />}
          <div class="table-details line faint">
            <span>
              {page.shape.length ? page.shape.join(" × ") : counted(page.totalRows, "row")}
              {" · "}
              {humanBytes(page.byteSize)} from {hex(page.byteOffset)}
            </span>
            {bound && given.node && given.node !== at && (
              <span>
                As bound at <NodeLink path={given.node} />
              </span>
            )}
            {page.totalColumns > pageColumns && (
              <span class="line">
                <Tool
                  icon="chevron-left"
                  label="Previous Columns"
                  disabled={column === 0}
                  onClick={() => setColumn(column - pageColumns)}
                />
                Columns {grouped(page.column)}–{grouped(page.column + page.columns.length - 1)} of{" "}
                {grouped(page.totalColumns)}
                <Tool
                  icon="chevron-right"
                  label="Next Columns"
                  disabled={column + pageColumns >= page.totalColumns}
                  onClick={() => setColumn(column + pageColumns)}
                />
              </span>
            )}
            {query.busy && <Spinner />}
          </div>
        </>
      )}
    </div>
  );
}

export function BufferViewer(props: ViewerProps) {
  const { id, at, opened } = props;
  const [form, setForm] = useState(firstForm);
  // The binding that was opened is followed to each command that has it too, where its range may be another.
  const here = useQuery("buffers/layouts", { resource: id, at });
  const there = useQuery("buffers/layouts", opened.node ? { resource: id, at: opened.node } : undefined);
  const follows = !opened.node || (here.value && here.value.node === at && layoutOpened(here.value.layouts, opened));
  const given = follows ? here : there;
  const settled = useHeld(given.value, !here.busy && !there.busy);
  // Each opening starts afresh, and not with the layouts of the one before.
  const opening = useRef({ opened, id, number: 0, ready: false }).current;
  if (opening.opened !== opened || opening.id !== id)
    Object.assign(opening, { opened, id, number: opening.number + 1, ready: false });
  opening.ready ||= !here.busy && !there.busy;

  if (!useHost().replayAllowed) return <Restricted />;
  if (!opening.ready || !settled) return <Failure of={given} />;
  return <Contents key={opening.number} {...props} given={settled} form={form} setForm={setForm} />;
}
