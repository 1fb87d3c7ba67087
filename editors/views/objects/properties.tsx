// All that an object was created with, as a tree that can be filtered.
import { useRef, useState } from "preact/hooks";
import type { PropertyRow } from "../../generated/methods";
import { usePages } from "../client/pages";
import { Chevron, Empty, Failure } from "../controls/controls";
import { FilterBar } from "../controls/filter_bar";
import { Table, type Column } from "../controls/table";
import { OpenLink, useOpen } from "../resource/open_link";
import type { ViewerProps } from "../resource/viewer";
import "./objects.css";
import { openedShader } from "./shader_viewer";

function targetOf({ shader, object }: PropertyRow) {
  if (shader) return openedShader(shader);
  return object ? { id: object } : undefined;
}

function Value({ row }: { row: PropertyRow }) {
  const target = targetOf(row);
  return (
    <span class="label" title={row.value}>
      {target ? <OpenLink to={target}>{row.value}</OpenLink> : row.value} <span class="faint">{row.note}</span>
    </span>
  );
}

export function Properties({ id }: { id: string }) {
  const [filter, setFilter] = useState("");
  const [toggled, setToggled] = useState<number[]>([]);
  const selected = useRef<PropertyRow | undefined>(undefined);
  const table = useRef<HTMLDivElement>(null);
  const open = useOpen();
  const pages = usePages("object/properties", { object: id, filter, toggled }, ({ rows }) => rows);
  const toggle = (row: PropertyRow) =>
    setToggled(toggled.includes(row.id) ? toggled.filter((each) => each !== row.id) : [...toggled, row.id]);

  const columns: Column<PropertyRow>[] = [
    {
      key: "name",
      title: "Property",
      width: 220,
      grow: 2,
      cell: (row) => (
        <span class="line" style={{ paddingLeft: `${row.depth * 12}px` }}>
          {row.open === undefined ? (
            <span class="twistie" />
          ) : (
            <button
              class="twistie"
              tabIndex={-1}
              aria-label={row.name}
              aria-expanded={row.open}
              onClick={() => toggle((selected.current = row))}
            >
              <Chevron open={row.open} />
            </button>
          )}
          <span class="label property-name" title={row.name}>
            {row.name}
          </span>
        </span>
      ),
    },
    { key: "value", title: "Value", width: 220, grow: 3, cell: (row) => <Value row={row} /> },
  ];
  const onKeyDown = (event: KeyboardEvent) => {
    const row = pages.value?.rows.find((each) => each.id === selected.current?.id);
    if (event.target !== table.current || event.altKey || row?.open === undefined) return;
    if (event.key !== (row.open ? "ArrowLeft" : "ArrowRight")) return;
    event.preventDefault();
    toggle(row);
  };

  return (
    <div class="properties" onKeyDown={onKeyDown}>
      <FilterBar
        value={{ filter }}
        onChange={(typed) => {
          setFilter(typed.filter);
          setToggled([]);
          selected.current = undefined;
        }}
        onLeave={() => table.current?.focus()}
      />
      <Failure of={pages} />
      {pages.value?.total === 0 ? (
        <Empty icon="filter">
          <p>No property matches the filter. Escape clears it.</p>
        </Empty>
      ) : (
        <Table
          label="Properties"
          element={table}
          columns={columns}
          rows={pages}
          version={filter}
          onSelect={(row) => (selected.current = row)}
          onOpen={(row) => {
            const target = targetOf(row);
            if (target) open(target);
            else if (row.open !== undefined) toggle(row);
          }}
        />
      )}
    </div>
  );
}

export const PropertiesViewer = ({ id }: ViewerProps) => <Properties key={id} id={id} />;
