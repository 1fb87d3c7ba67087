// What one pixel of a heat map paid for: its draws or dispatches, and their source lines.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { HeatPlace } from "../../generated/methods";
import type { Params } from "../client/methods";
import { useQuery } from "../client/query";
import { useTabs } from "../client/tabs";
import { Failure, Link, NodeLink, Spinner, Tool } from "../controls/controls";
import { Mark } from "../controls/figures";
import type { Pixel } from "../controls/image_viewer";
import { fileName, grouped, percentage } from "../controls/wording";

export type Subject = Pick<Params<"profiling/heatMap">, "node" | "pipeline" | "per">;

const names = { pixel: "Pixel", invocation: "Invocation", workgroup: "Workgroup" };

export const describePlace = ({ per, id }: HeatPlace): string =>
  id ? `${names[per]} ${id.join(", ")}` : "Past the end of the dispatch";

interface Row {
  name: ComponentChildren;
  detail?: string;
  count: number;
  share: number;
}

const page = 50;

function Shares({ title, counted, rows }: { title: string; counted: string; rows: Row[] }) {
  const [shown, setShown] = useState(page);
  return (
    <>
      <table aria-label={title}>
        <thead>
          <tr>
            <th>{title}</th>
            <th>
              {counted} <Mark basis="counted" short />
            </th>
            <th>
              Cost <Mark basis="estimated" short />
            </th>
          </tr>
        </thead>
        {rows.slice(0, shown).map(({ name, detail, count, share }, index) => (
          <tbody key={index} style={{ "--share": `${100 * share}%` }}>
            <tr>
              <td class="label">{name}</td>
              <td>{grouped(count)}</td>
              <td>{percentage(share)}</td>
            </tr>
            {detail && (
              <tr>
                <td class="detail label faint" colSpan={3} title={detail}>
                  {detail}
                </td>
              </tr>
            )}
          </tbody>
        ))}
      </table>
      {rows.length > shown && (
        <p>
          <Link onClick={() => setShown(shown + page)}>Show more of {grouped(rows.length)}</Link>
        </p>
      )}
    </>
  );
}

interface Props {
  of: Subject;
  pixel: Pixel;
  draws: boolean;
  onClose: () => void;
}

export function Causes({ of, pixel, draws, onClose }: Props) {
  const tabs = useTabs();
  const query = useQuery("profiling/heatCauses", { ...of, pixel }, { progress: "Probing the pixel" });
  const causes = query.busy ? undefined : query.value;
  const commands = causes?.commands.map(({ path, label, id, invocations, instructions, share }) => ({
    name: <NodeLink path={path} label={`#${id} ${label}`} />,
    detail: invocations > 1 ? `${grouped(invocations)} ${draws ? "fragments" : "invocations"}` : undefined,
    count: instructions,
    share,
  }));
  const lines = causes?.lines.map(({ file, fileId, line, text, node, executions, share }) => ({
    name: (
      <Link onClick={() => tabs.open("Performance", { section: "Shaders", node, file: fileId, line })}>
        {fileName(file)}:{line}
      </Link>
    ),
    detail: text,
    count: executions,
    share,
  }));
  return (
    <section class="heat-causes" aria-label="Paid for" aria-busy={query.busy}>
      <header class="line">
        <h2 class="label">{causes ? describePlace(causes.place) : "Paid for"}</h2>
        {query.busy && <Spinner />}
        <Tool icon="close" label="Close" onClick={onClose} />
      </header>
      <Failure of={query} />
      {commands?.length === 0 && <p class="faint">No shader ran here.</p>}
      {commands && lines && commands.length > 0 && (
        <div class="lists">
          <Shares title={draws ? "Draws" : "Dispatches"} counted="Instructions" rows={commands} />
          <Shares title="Lines" counted="Executions" rows={lines} />
        </div>
      )}
    </section>
  );
}
