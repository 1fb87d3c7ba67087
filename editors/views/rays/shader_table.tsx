// The shader binding table of the selected command: each record with its group, shaders and data.
import type { ShaderRecord, ShaderTableRegion } from "../../generated/methods";
import { useHost } from "../client/host";
import { usePages } from "../client/pages";
import { Empty, Failure, Icon, Notices } from "../controls/controls";
import { WhyRestricted } from "../controls/restricted";
import { Table, type Column } from "../controls/table";
import { grouped } from "../controls/wording";
import { openedShader } from "../objects/shader_viewer";
import { OpenLink, useOpen } from "../resource/open_link";
import type { ViewerProps } from "../resource/viewer";
import "./rays.css";

const titles = ["Ray generation", "Miss", "Hit", "Callable"];

const dataOf = ({ fields, data }: ShaderRecord) => fields.join("; ") || data.replace(/.{8}/g, "$& ");

function Shaders({ record }: { record: ShaderRecord }) {
  const { shaders, problem, group } = record;
  return (
    <>
      {problem && <Icon name="warning tone-warning" />}
      {shaders.map(({ id, label }) => (
        <OpenLink key={id} to={openedShader(id)}>
          {label}
        </OpenLink>
      ))}
      {shaders.length === 0 && (
        <span class="faint">{group !== undefined ? "No shaders" : problem ? "Unknown handle" : "Null handle"}</span>
      )}
    </>
  );
}

const columnsFor = (regions: ShaderTableRegion[]): Column<ShaderRecord>[] => [
  { key: "record", title: "Record", width: 140, cell: ({ region, index }) => `${titles[region]} ${index}` },
  { key: "group", title: "Group", width: 64, numeric: true, cell: ({ group }) => group },
  { key: "shaders", title: "Shaders", width: 280, grow: 2, cell: (record) => <Shaders record={record} /> },
  { key: "data", title: "Data", width: 160, grow: 2, cell: (record) => <span class="label">{dataOf(record)}</span> },
  {
    key: "place",
    title: "In",
    width: 130,
    grow: 1,
    cell: ({ region, offset }) => (
      <OpenLink to={{ id: regions[region]?.bufferId ?? "", offset }}>
        {regions[region]?.buffer} + {grouped(offset)}
      </OpenLink>
    ),
  },
];

function Records({ node }: { node: string }) {
  const pages = usePages("rays/table", { node }, ({ records }) => records);
  const open = useOpen();
  const table = pages.value;
  if (!table) return <Failure of={pages} />;
  return (
    <>
      <div class="viewer-bar line">
        <OpenLink to={{ id: table.pipelineId }}>{table.pipeline}</OpenLink>
        <span class="faint">{table.size.map(grouped).join(" × ")} launches</span>
      </div>
      <Notices tone="warning" of={table.warnings} />
      <Table
        label="Shader binding table"
        columns={columnsFor(table.regions)}
        rows={pages}
        version={node}
        onOpen={({ shaders: [shader] }) => shader && open(openedShader(shader.id))}
        details={(record) => (
          <>
            {record.problem && <span class="tone-warning">{record.problem}</span>}
            <span>
              <span class="faint">Stride</span> {table.regions[record.region]?.stride}
            </span>
            <span class="record-data">{dataOf(record)}</span>
          </>
        )}
      />
    </>
  );
}

export function ShaderTableViewer({ at }: ViewerProps) {
  if (!useHost().replayAllowed)
    return (
      <Empty icon="shield">
        <WhyRestricted />
      </Empty>
    );
  if (at) return <Records node={at} />;
  return (
    <Empty icon="table">
      <p>Select a command that traces rays to see its shader binding table.</p>
    </Empty>
  );
}
