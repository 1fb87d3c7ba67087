// The first command whose output differs, with both pictures and their difference.
import { useState } from "preact/hooks";
import type { ComparedDifference, ComparedSide, ImageLayout } from "../../generated/methods";
import { useQuery } from "../client/query";
import { Empty, Failure, Link, Notice, Notices, Spinner, Waiting } from "../controls/controls";
import { SideViewer, usePixel, wholePicture } from "../controls/difference";
import "../controls/field.css";
import { counted, grouped, percentage, pictureUrl, sentence, shortNumber } from "../controls/wording";
import { OpenLink } from "../resource/open_link";
import { SideLink, SideMark, type Pair } from "./sides";

const sides: Record<ComparedSide, string> = { a: "A", b: "B", difference: "Difference" };

interface Props {
  pair: Pair;
  of: ComparedDifference;
  tolerance: number;
}

function Pictures(props: Props & { image: ImageLayout; place: ReturnType<typeof usePixel> }) {
  const { pair, of, tolerance, image, place } = props;
  const [show, setShow] = useState<ComparedSide>("difference");
  const params = { other: pair.other, a: of.a, b: of.b, tolerance };
  const usePicture = (side: ComparedSide) =>
    useQuery("compare/picture", { ...params, ...wholePicture, show: side }, { version: pair.version });
  const pictures = { a: usePicture("a"), b: usePicture("b"), difference: usePicture("difference") };
  const { value: whole, busy, refreshing } = pictures[show];
  return (
    <>
      <div class="pictures" role="group" aria-label="Side">
        {(Object.keys(sides) as ComparedSide[]).map((side) => (
          <button key={side} aria-pressed={side === show} onClick={() => setShow(side)}>
            <span class="thumbnail">
              {pictures[side].value && <img alt="" src={pictureUrl(pictures[side].value.picture)} />}
              {!pictures[side].value && pictures[side].busy && <Spinner />}
            </span>
            {sides[side]}
          </button>
        ))}
      </div>
      <Failure of={pictures[show]} />
      <SideViewer
        name={sides[show]}
        request={{ method: "compare/picture", params: { ...params, show } }}
        busy={busy || refreshing}
        {...{ image, whole, place }}
      />
    </>
  );
}

function Difference(props: Props) {
  const { pair, of } = props;
  const { differing, total, largest, pixel, offset, image, nodeA, nodeB } = of;
  const place = usePixel();
  return (
    <section class="difference" aria-label="Difference">
      <div class="facts">
        {(nodeA ?? nodeB) && (
          <p class="line writers">
            <SideLink side="a" node={nodeA} />
            <SideLink side="b" node={nodeB} />
            {!(nodeA && nodeB) && <span class="faint">Only {nodeA ? "A" : "B"} has this command.</span>}
            <Link onClick={() => pair.showRow(of)}>Reveal in Commands</Link>
          </p>
        )}
        <p role="status" aria-label="Amount">
          {grouped(differing)} of {counted(total, image ? "pixel" : "word")} ({percentage(differing / total)}) differ in{" "}
          <OpenLink to={{ id: of.a.resource, mip: of.a.mip, layer: of.a.layer, aspect: of.a.aspect, offset }}>
            {of.resource}
          </OpenLink>
          .{largest !== undefined && ` The largest change is ${shortNumber(Number(largest.toPrecision(3)))}.`}
        </p>
        <p class="line writers">
          {pixel && (
            <span>
              At <Link onClick={() => place.goTo(pixel)}>{pixel.join(", ")}</Link>
            </span>
          )}
          {offset !== undefined && <span>At byte {grouped(offset)}</span>}
          <span class="line">
            <SideMark side="a" /> <span class="value">{of.valueA}</span>
          </span>
          <span class="line">
            <SideMark side="b" /> <span class="value">{of.valueB}</span>
          </span>
        </p>
      </div>
      {image && <Pictures {...props} {...{ image, place }} />}
    </section>
  );
}

export function Output({ pair }: { pair: Pair }) {
  const [tolerance, setTolerance] = useState(0);
  const [invalid, setInvalid] = useState(false);
  const [atEnd, setAtEnd] = useState(false);
  const { other, version } = pair;
  const query = useQuery("compare/output", { other, tolerance }, { version, progress: "Comparing outputs" });
  const output = query.busy || query.refreshing ? undefined : query.value;
  const shown = atEnd ? (output?.last ?? output?.first) : (output?.first ?? output?.last);
  return (
    <>
      <div class="toolbar">
        {output?.first && output.last ? (
          <select aria-label="Output" value={String(atEnd)} onChange={() => setAtEnd(!atEnd)}>
            <option value="false">The first output that differs</option>
            <option value="true">The last picture</option>
          </select>
        ) : (
          shown && <b>{output?.first ? "The first output that differs" : "The last picture"}</b>
        )}
        <span class="label faint">
          {output &&
            (output.deviceA === output.deviceB
              ? `On ${output.deviceA}`
              : `A on ${output.deviceA}, B on ${output.deviceB}`)}
        </span>
        <label class="line" title="The change of a channel, or of a buffer’s float, that still counts as none">
          Tolerance
          <input
            class="field"
            size={7}
            defaultValue="0"
            aria-invalid={invalid}
            onChange={({ currentTarget }) => {
              const typed = Number(currentTarget.value);
              const valid = Number.isFinite(typed) && typed >= 0;
              setInvalid(!valid);
              if (valid) setTolerance(typed);
            }}
          />
        </label>
      </div>
      {invalid && <Notice tone="error">The tolerance must be a number that is not negative, such as 0.004.</Notice>}
      <Failure of={query} />
      {(query.busy || query.refreshing) && <Waiting>Replaying both sides. The status bar can cancel it.</Waiting>}
      <Notices tone="info" of={output?.notes.map(sentence)} />
      {output && !shown && (
        <Empty icon={output.compared ? "pass" : "info"}>
          {output.compared
            ? `No output differs${tolerance ? " beyond the tolerance" : ""}, of ${grouped(output.compared)} compared.`
            : "There is no output that could be compared."}
        </Empty>
      )}
      {shown && <Difference key={atEnd} of={shown} {...{ pair, tolerance }} />}
    </>
  );
}
