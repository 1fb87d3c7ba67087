// Every vertex of one side of a draw, with where it comes from and its values.
import type { Geometry, Vertex } from "../../generated/methods";
import type { Params } from "../client/methods";
import { usePages } from "../client/pages";
import { Failure, Icon } from "../controls/controls";
import { Table, type Column } from "../controls/table";
import { shortNumber } from "../controls/wording";

interface Props {
  subject: Params<"geometry/describe">;
  geometry: Geometry;
  reveal?: { index?: number };
  onSelect: (vertex: Vertex) => void;
}

const place = (key: keyof Vertex, title: string, hint: string, width = 84): Column<Vertex> => ({
  key,
  title,
  hint,
  width,
  numeric: true,
  cell: (vertex) => vertex[key]?.toString(),
});

function originsOf({ stage }: Geometry): Column<Vertex>[] {
  const draw = place("drawIndex", "Draw", "Its draw of a multi-draw", 60);
  if (stage === "mesh")
    return [
      draw,
      place("workgroup", "Workgroup", "WorkgroupId", 104),
      place("vertex", "Vertex", "Its place in the workgroup’s outputs"),
    ];
  if (stage === "geometry" || stage === "tessellationEvaluation")
    return [place("source", stage === "geometry" ? "Made from" : "Patch", "The shader’s PrimitiveId", 100)];
  return [
    draw,
    place("instance", "Instance", "InstanceIndex"),
    place("vertex", "Vertex", "VertexIndex: the index with the vertex offset"),
  ];
}

function Flag({ vertex }: { vertex: Vertex }) {
  if (!vertex.nonFinite && !vertex.degenerate) return null;
  const label = vertex.nonFinite ? "The position is not finite" : "A corner of a degenerate triangle";
  return (
    <span role="img" aria-label={label} title={label}>
      <Icon name={vertex.nonFinite ? "error tone-error" : "warning tone-warning"} />
    </span>
  );
}

function Values({ values }: { values: (number | string)[] }) {
  if (!values.length) return <span class="faint">undefined</span>;
  return (
    <span class="components" title={values.join(", ")}>
      {values.map((value, index) => (
        <span key={index}>
          {typeof value === "number"
            ? shortNumber(Number.isInteger(value) ? value : Number(value.toPrecision(5)))
            : value}
        </span>
      ))}
    </span>
  );
}

export function VertexTable({ subject, geometry, reveal, onSelect }: Props) {
  const pages = usePages("geometry/vertices", subject, ({ vertices }) => vertices);
  const columns: Column<Vertex>[] = [
    { key: "flag", title: "Faults", heading: "", width: 32, cell: (vertex) => <Flag vertex={vertex} /> },
    place("row", "Row", "Its place in the order of drawing", 64),
    place("primitive", "Primitive", "The first that it is a corner of", 88),
    ...originsOf(geometry),
    ...geometry.columns.map(({ name, location, format, components, perPrimitive }, index): Column<Vertex> => ({
      key: `value ${index}`,
      title: name,
      heading: <span class="label value-heading">{name}</span>,
      hint: [
        location === undefined ? "Built-in" : `Location ${location}`,
        format.replace("VK_FORMAT_", ""),
        ...(perPrimitive ? ["per primitive"] : []),
      ].join(", "),
      width: Math.max(24 + 78 * components, 24 + 8 * name.length),
      numeric: true,
      cell: (vertex) => <Values values={vertex.values[index] ?? []} />,
    })),
  ];
  return (
    <div class="vertex-table">
      <Failure of={pages} />
      <Table
        label="Vertices"
        columns={columns}
        rows={{ ...pages, count: geometry.vertices }}
        reveal={reveal}
        onSelect={onSelect}
      />
    </div>
  );
}
