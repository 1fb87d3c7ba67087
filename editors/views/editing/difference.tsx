// What the edits change: an image before them, after them and as a difference, and the device's time.
import { useState } from "preact/hooks";
import type { EditDifference, EditSide } from "../../generated/methods";
import { useHost } from "../client/host";
import type { Params } from "../client/methods";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Empty, Failure, Link, Notices, Spinner } from "../controls/controls";
import { SideViewer, TimeVerdict, usePixel, wholePicture } from "../controls/difference";
import { Restricted } from "../controls/restricted";
import { Select } from "../controls/select";
import { counted, grouped, percentage, sentence, shortNumber } from "../controls/wording";
import { OpenLink } from "../resource/open_link";
import "./editing.css";

type Subject = Pick<Params<"shader/editDifference">, "at" | "resource">;

const sides: Record<EditSide, string> = { before: "Before", after: "After", difference: "Difference" };

/** Timing takes many replays, which the next edit would wait for. So beside an editor it starts only on request. */
function TimeChange({ onRequest, ready }: { onRequest: boolean; ready: boolean }) {
  const revision = useSession().edits.revision.value;
  const [requested, setRequested] = useState<number>();
  const wanted = onRequest ? requested === revision : ready;
  const query = useQuery("shader/editTime", wanted ? {} : undefined, { progress: "Timing the edits", delay: 200 });
  if (query.error !== undefined) return <Failure of={query} />;
  return (
    <p role="status" aria-label="Time">
      {onRequest && !wanted ? (
        <Link onClick={() => setRequested(revision)}>Measure the change in time</Link>
      ) : query.value && !query.busy && !query.refreshing ? (
        <TimeVerdict time={query.value} />
      ) : (
        <span class="line faint">
          <Spinner /> Timing the trace with the edits and without…
        </span>
      )}
    </p>
  );
}

function Amount({ of, onPixel }: { of: EditDifference; onPixel: (pixel: number[]) => void }) {
  const { differing, total, notFinite, largest: most, pixel, offset } = of;
  const unit = of.image ? "pixel" : "byte";
  const name = <OpenLink to={{ id: of.resourceId, offset }}>{of.resource}</OpenLink>;
  if (differing === 0)
    return (
      <>
        No {unit} of {name} differs.
      </>
    );
  return (
    <>
      {grouped(differing)} of {counted(total, unit)} ({percentage(differing / total)}) differ in {name}.{" "}
      {pixel && (
        <>
          {most === undefined
            ? "The first is at"
            : `The largest change is ${shortNumber(Number(most.toPrecision(3)))}, at`}{" "}
          <Link onClick={() => onPixel(pixel)}>{pixel.join(", ")}</Link>.{" "}
        </>
      )}
      {offset !== undefined && `The first is at byte ${grouped(offset)}. `}
      {notFinite > 0 && `${grouped(notFinite)} of them are or were NaN or infinite.`}
    </>
  );
}

export function Difference({ beside = false }: { beside?: boolean }) {
  const node = useSession().position.value?.node;
  const at = node?.kind === "pipeline" || node?.kind === "shader" ? undefined : node?.path;
  const [slot, setSlot] = useState("");
  const [show, setShow] = useState<EditSide>(beside ? "after" : "difference");
  const place = usePixel();
  const attachments = useQuery("attachments/list", at === undefined ? undefined : { at }).value?.attachments ?? [];
  const chosen = attachments.find((each) => each.slot === slot);
  const subject: Subject = chosen ? { at, resource: slot } : {};

  const query = useQuery("shader/editDifference", subject, { progress: "Comparing" });
  const difference = query.value;
  const image = difference?.image;
  const params = { ...subject, show };
  const picture = useQuery("shader/editPicture", image && { ...params, ...wholePicture });
  const busy = query.busy || query.refreshing || picture.busy || picture.refreshing;

  const tools = (
    <div class="sides" role="group" aria-label="Side">
      {(Object.keys(sides) as EditSide[]).map((side) => (
        <button key={side} class="tool" aria-pressed={side === show} onClick={() => setShow(side)}>
          {sides[side]}
        </button>
      ))}
    </div>
  );
  return (
    <section class="difference" aria-label="Difference" aria-busy={busy}>
      <div class="viewer-bar line">
        <Select
          label="Compare"
          value={chosen?.slot ?? ""}
          options={[
            ["", "The trace’s output"],
            ...attachments.map(({ slot, resource }) => [slot, `${resource} at the selection`] as const),
          ]}
          onChange={setSlot}
        />
        {busy && <Spinner />}
      </div>
      <div class="facts">
        {difference && (
          <p role="status" aria-label="Amount">
            <Amount of={difference} onPixel={place.goTo} />
          </p>
        )}
        <TimeChange onRequest={beside} ready={!busy} />
      </div>
      <Failure of={query.error === undefined ? picture : query} />
      <Notices tone="warning" of={difference?.warnings.map(sentence)} />
      {image && (
        <SideViewer
          name={sides[show]}
          request={{ method: "shader/editPicture", params }}
          whole={picture.value}
          {...{ image, busy, place, tools }}
        />
      )}
    </section>
  );
}

export function DifferenceViewer() {
  const { replayAllowed } = useHost();
  const isEdited = useSession().edits.all.value.length > 0;
  if (!replayAllowed) return <Restricted />;
  if (isEdited) return <Difference />;
  return (
    <Empty icon="diff">
      <p>No shader is edited. Open one from a draw or a dispatch, and choose Edit.</p>
    </Empty>
  );
}
