// The section Shaders: the stages that ran under a node, their hottest lines, and one file with its costs.
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { LineCost, LineCosts, ShaderCost, ShaderFile } from "../../../generated/methods";
import { useQuery } from "../../client/query";
import { useSession } from "../../client/session";
import type { Target, ViewProps } from "../../client/tabs";
import { Icon, RowLink, Tool } from "../../controls/controls";
import { Mark } from "../../controls/figures";
import { Table, type Column } from "../../controls/table";
import { fileName, grouped, humanTime, percentage } from "../../controls/wording";
import { AnnotatedSource } from "./annotated_source";
import { Counting, NoShaders, Notes, ScopeChooser, useScope } from "./scope";
import "./shaders.css";
import { inWords } from "./wording";

type Place = Pick<Target, "pipeline" | "stage" | "file" | "line">;

const title = "Counting the shaders’ lines";
const hottestLines = 100;

/** The file that `place` names, else the hottest of its shader, else the hottest of all. */
function fileAt({ files, shaders }: LineCosts, { pipeline, stage, file }: Place): ShaderFile | undefined {
  const shader = shaders.find(
    (each) => each.pipeline === (pipeline ?? each.pipeline) && each.stage === (stage ?? each.stage),
  );
  const named = files.filter(({ id, name }) => id === file || name === file);
  return (
    named.find(({ id }) => shader?.files.includes(id)) ??
    named[0] ??
    files.find(({ id }) => (pipeline ?? stage) !== undefined && id === shader?.files[0]) ??
    files[0]
  );
}

function shareColumn<Row extends { share: number }>(rows: Row[]): Column<Row> {
  return {
    key: "share",
    title: "Share",
    badge: <Mark basis="estimated" short />,
    width: 88,
    numeric: true,
    cell: ({ share }) => percentage(share),
    bar: ({ share }) => share / (rows[0]?.share || 1),
  };
}

function Overview({ costs, onPlace }: { costs: LineCosts; onPlace: (place: Place) => void }) {
  const session = useSession();
  const { shaders } = costs;
  const lines = useMemo(() => costs.lines.filter(({ share }) => share > 0), [costs]);
  const openShader = ({ files }: ShaderCost) => onPlace({ file: files[0] });
  const openLine = ({ fileId, line }: LineCost) => onPlace({ file: fileId, line });
  const shaderColumns: Column<ShaderCost>[] = [
    {
      key: "stage",
      title: "Stage",
      width: 96,
      cell: (shader) => (
        <>
          <RowLink
            title={`${shader.entryPoint}${shader.invocations === undefined ? "" : `, ${grouped(shader.invocations)} invocations`}`}
            onClick={() => openShader(shader)}
          >
            {inWords(shader.stage)}
          </RowLink>
          {shader.notes.length > 0 && (
            <span class="line" title={shader.notes.join("\n")}>
              <Icon name="info faint" />
            </span>
          )}
        </>
      ),
    },
    {
      key: "pipeline",
      title: "Pipeline",
      width: 76,
      grow: 1,
      cell: ({ pipeline, pipelineLabel }) => (
        <RowLink title={pipelineLabel} onClick={() => session.goTo(pipeline)}>
          {pipelineLabel}
        </RowLink>
      ),
    },
    shareColumn(shaders),
  ];
  const lineColumns: Column<LineCost>[] = [
    {
      key: "line",
      title: "Hottest lines",
      width: 140,
      grow: 1,
      cell: (cost) => (
        <>
          <button class="link label place" tabIndex={-1} title={cost.file} onClick={() => openLine(cost)}>
            {fileName(cost.file)}:{cost.line}
          </button>
          <code class="label faint">{cost.text}</code>
        </>
      ),
    },
    shareColumn(lines),
  ];
  return (
    <div class="lists">
      <Table label="Stages" columns={shaderColumns} rows={shaders} onSelect={openShader} />
      <Table label="Hottest Lines" columns={lineColumns} rows={lines} onSelect={openLine} />
    </div>
  );
}

export function ShadersSection({ target, active }: ViewProps) {
  const asked = useMemo(() => target && { node: target.node ?? target.pipeline }, [target]);
  const scope = useScope(asked, active, false);
  const [disassembly, setDisassembly] = useState(false);
  const [place, setPlace] = useState<Place>(target ?? {});
  useLayoutEffect(() => {
    if (!target) return;
    setPlace(target);
    if (target.file !== undefined) setDisassembly(false);
  }, [target]);

  const { node } = scope;
  const query = useQuery(
    "profiling/lines",
    { node, disassembly, limit: hottestLines },
    { delay: 150, progress: title },
  );
  const costs = query.busy ? undefined : query.value;
  const file = costs && fileAt(costs, place);
  // A line means nothing in another file than the one that it was asked for with.
  const inFile = useMemo(
    () => ({ line: place.file === file?.id || place.file === file?.name ? place.line : undefined }),
    [place, file?.id],
  );

  return (
    <div class="shader-cost" aria-busy={query.busy}>
      <div class="toolbar">
        <ScopeChooser scope={scope} />
        {costs?.timeNs !== undefined && costs.shaders.length > 0 && (
          <span class="line">
            {humanTime(costs.timeNs)} <Mark basis={costs.basis.time === "measured" ? "measured" : "estimated"} />
          </span>
        )}
        <span class="line end">
          <Tool
            icon="file-binary"
            label="Show the Disassembly"
            pressed={disassembly}
            onClick={() => setDisassembly(!disassembly)}
          />
        </span>
      </div>
      {!costs ? (
        <Counting query={query} title={title} />
      ) : (
        <>
          <Notes notes={costs.notes} />
          {costs.shaders.length === 0 ? <NoShaders scope={scope} /> : <Overview costs={costs} onPlace={setPlace} />}
          {file && (
            <AnnotatedSource
              node={node}
              shader={costs.shaders.find(({ files }) => files.includes(file.id))?.path}
              disassembly={disassembly}
              showDisassembly={() => setDisassembly(true)}
              files={costs.files}
              file={file}
              onFile={(id) => setPlace({ file: id })}
              place={inFile}
            />
          )}
        </>
      )}
    </div>
  );
}
