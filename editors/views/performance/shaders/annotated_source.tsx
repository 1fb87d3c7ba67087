// One shader file with each line's cost in its gutter, over the selected line's breakdown.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { LineCost, ShaderFile } from "../../../generated/methods";
import { useHost } from "../../client/host";
import { useQuery } from "../../client/query";
import { Empty, Failure, Icon, Link } from "../../controls/controls";
import { Mark } from "../../controls/figures";
import { Select } from "../../controls/select";
import { SourceView, type GutterColumn } from "../../controls/source_view";
import { grouped, percentage } from "../../controls/wording";
import { EditLink } from "../../objects/shader_viewer";
import { Breakdown } from "./breakdown";
import { divergenceOf } from "./wording";

interface Props {
  node?: string;
  /** One that has the file. */
  shader?: string;
  disassembly: boolean;
  showDisassembly: () => void;
  files: ShaderFile[];
  file: ShaderFile;
  onFile: (id: string) => void;
  /** Each new object selects its line. Without a line, the file's hottest is selected. */
  place?: { line?: number };
}

function gutterOf(costs: ReadonlyMap<number, LineCost>, hottest: number): GutterColumn[] {
  const cell = (show: (cost: LineCost) => ComponentChildren) => (line: number) => {
    const cost = costs.get(line);
    return cost && show(cost);
  };
  const most = [...costs.values()].reduce((count, { executions }) => Math.max(count, executions), 0);
  return [
    {
      title: "Executions",
      mark: <Mark basis="counted" short />,
      width: Math.max(104, 16 + 7.5 * grouped(most).length),
      cell: cell(({ executions }) => (executions ? grouped(executions) : <span class="faint">0</span>)),
    },
    {
      title: "Divergence",
      mark: <Mark basis="counted" short />,
      width: 100,
      cell: cell((cost) => <span class={cost.divergence ? undefined : "faint"}>{divergenceOf(cost)}</span>),
    },
    {
      title: "Share",
      mark: <Mark basis="estimated" short />,
      width: 76,
      cell: cell(
        ({ share }) =>
          share > 0 && (
            <>
              <span class="heat" style={{ width: `${(100 * share) / hottest}%` }} />
              {percentage(share)}
            </>
          ),
      ),
    },
  ];
}

export function AnnotatedSource({ node, shader, disassembly, showDisassembly, files, file, onFile, place }: Props) {
  const { openShader } = useHost();
  const source = useQuery("profiling/source", { file: file.id });
  const query = useQuery("profiling/lines", { node, disassembly, file: file.id });
  const lines = query.busy ? undefined : query.value?.lines;
  const text = source.busy ? undefined : source.value?.text;
  const costs = useMemo(() => new Map(lines?.map((cost) => [cost.line, cost])), [lines]);
  const hottest = lines?.[0]?.share || 1;
  const gutter = useMemo(() => gutterOf(costs, hottest), [costs]);

  const [selected, setSelected] = useState<number>();
  const [reveal, setReveal] = useState<{ line: number }>();
  useLayoutEffect(() => {
    const line = place?.line ?? lines?.[0]?.line;
    setSelected(line);
    setReveal(line === undefined ? undefined : { line });
  }, [place, lines]);

  return (
    <>
      <div class="line file">
        <Icon name="file-code kind-shader" />
        <Select
          label="File"
          value={file.id}
          options={files.map(({ id, name, share }) => [id, `${name} (${percentage(share)})`] as const)}
          onChange={onFile}
        />
        {shader && file.hasText && (
          <EditLink shader={shader} file={file.language === "spirv" ? "" : file.name} line={selected} />
        )}
        {openShader && file.language !== "spirv" && (
          <Link onClick={() => openShader(file.id, selected ?? 1, node)}>Open in Editor</Link>
        )}
      </div>
      <Failure of={source.error === undefined ? query : source} />
      {text !== undefined ? (
        <SourceView
          key={file.id}
          label="Source"
          text={text}
          language={file.language}
          gutter={gutter}
          heatOf={(line) => (costs.get(line)?.share ?? 0) / hottest}
          selected={selected}
          onSelect={setSelected}
          reveal={reveal}
        />
      ) : file.hasText ? (
        <div class="empty" />
      ) : (
        <Empty icon="file-code">
          <p>The shader names this file but does not hold its text. Compile it with -g or -gVS.</p>
          <Link onClick={showDisassembly}>Show the Disassembly</Link>
        </Empty>
      )}
      <Breakdown line={lines && selected} cost={selected === undefined ? undefined : costs.get(selected)} />
    </>
  );
}
