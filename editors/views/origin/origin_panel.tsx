// What wrote a pixel or a buffer's element, and its inputs, each of which opens to show the same.
import { useState } from "preact/hooks";
import type {
  OriginInfluence,
  OriginInput,
  OriginKind,
  OriginLine,
  ValueOrigin,
  ValuePlace,
} from "../../generated/methods";
import { useQuery } from "../client/query";
import { Chevron, Failure, Icon, NodeLink, Notices, Spinner } from "../controls/controls";
import { sentence } from "../controls/wording";
import { DebugLink, OpenLink } from "../resource/open_link";
import type { PixelPanelProps } from "../textures/additions";
import { writerOf } from "./debug_writer";
import "./origin.css";

export const whyThisValue = "Why This Value?";

const kinds: Record<OriginKind, string> = {
  clear: "Cleared by",
  draw: "Drawn by",
  dispatch: "Stored by",
  copy: "Copied by",
  blit: "Blitted by",
  resolve: "Resolved by",
  hostWrite: "Written by the host, before",
  update: "Updated by",
  other: "Written by",
  start: "It held this when the trace first used it.",
  undefined: "It is undefined: never written, or discarded.",
  interpolation: "Interpolated by",
};

const influences: Record<OriginInfluence, string> = {
  value: "",
  address: "chose an element or a texel",
  branch: "chose a branch",
  skipped: "chose against code that might have changed it",
};

const placeOf = ({ file, line }: OriginLine) => `${file ? file.split(/[\\/]/).at(-1) : "disassembly"}:${line}`;

/** Six digits are enough to read. The tooltip has them all. */
const brief = (value: string) =>
  value.replace(/\d+\.\d{7,}(e[+-]?\d+)?/g, (number) => String(Number(Number(number).toPrecision(6))));

function Named({ name, value }: { name: string; value: string }) {
  const whole = value ? `${name} = ${value}` : name;
  return (
    <span class="origin-code" title={whole}>
      {brief(whole)}
    </span>
  );
}

function Doubt({ children }: { children: string }) {
  return (
    <p class="origin-doubt">
      <Icon name="warning tone-warning" />
      <span>{children}</span>
    </p>
  );
}

function Input({ of, warned }: { of: OriginInput; warned: string[] }) {
  const [open, setOpen] = useState(false);
  const notes = [of.source && placeOf(of.source), influences[of.influence]].filter(Boolean).join(", ");
  const heading = (
    <span>
      <Named {...of} />{" "}
      <span class="faint" title={of.source?.text}>
        {notes}
      </span>{" "}
      {of.node && <NodeLink path={of.node} label="Pushed" />}
    </span>
  );
  return (
    <li>
      {of.place ? (
        <button class="origin-input" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Chevron open={open} />
          {heading}
        </button>
      ) : (
        <div class="origin-input origin-leaf">{heading}</div>
      )}
      <div class="origin-inner">
        {of.doubt && <Doubt>{of.doubt}</Doubt>}
        {open && of.place && <Origin place={of.place} warned={warned} />}
      </div>
    </li>
  );
}

function Writer({ of }: { of: ValueOrigin }) {
  const { node, label, pass, kind, invocation } = of;
  const writer = writerOf(of);
  return (
    <>
      <p>
        {kinds[kind]} {node && <NodeLink path={node} label={label} />} {pass && <span class="faint">in {pass}</span>}
      </p>
      {writer && (
        <p>
          {invocation?.title} <DebugLink of={writer} />
        </p>
      )}
    </>
  );
}

/** `warned` has the warnings that are already shown around it. */
export function Origin({ place, warned = [] }: { place: ValuePlace; warned?: string[] }) {
  const query = useQuery("value/origin", { place }, { delay: 100, progress: "Tracing the value back" });
  const origin = query.value?.origins[0];
  if (query.error !== undefined) return <Failure of={query} />;
  if (!query.value || !origin) return <Spinner />;
  const { warnings } = query.value;
  return (
    <div class="origin" aria-busy={query.busy}>
      <Notices tone="warning" of={warnings.filter((warning) => !warned.includes(warning)).map(sentence)} />
      <p>
        <OpenLink to={{ id: origin.place.resource }}>{origin.title}</OpenLink>{" "}
        {origin.value && <Named name={`= ${origin.value}`} value="" />}
      </p>
      <Writer of={origin} />
      {origin.writes.map((write, index) => (
        <p key={index} class="origin-line">
          <span class="faint">{placeOf(write.source)}</span>{" "}
          {write.source.text ? <span class="origin-code">{write.source.text}</span> : <Named {...write} />}
        </p>
      ))}
      {origin.doubts.map((doubt) => (
        <Doubt key={doubt}>{doubt}</Doubt>
      ))}
      <ul key={JSON.stringify(origin.place)} aria-label="Inputs">
        {origin.inputs.map((input, index) => (
          <Input key={index} of={input} warned={[...warned, ...warnings]} />
        ))}
      </ul>
    </div>
  );
}

export const OriginPanel = (place: PixelPanelProps) => <Origin place={place} />;
