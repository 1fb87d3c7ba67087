// Chooses an image's aspect or plane, mip, layer, cube face, slice and sample. It offers only what there are several of.
import type { ImageLayout, Texture, TextureAspect } from "../../generated/methods";
import { LabelledSelect, numbered } from "../controls/select";
import type { Part } from "./choices";

const faces = ["+X", "−X", "+Y", "−Y", "+Z", "−Z"];

export function sizeAt({ image }: TextureAspect, mip: number): ImageLayout {
  const side = (whole: number) => Math.max(1, whole >> mip);
  return { format: image.format, width: side(image.width), height: side(image.height), depth: side(image.depth) };
}

/** What the image has of the part that is wanted. */
export function partOf(texture: Texture, wanted: Partial<Part>): { part: Part; aspect: TextureAspect } {
  const named = (name?: string) => texture.aspects.find((each) => each.name === name);
  const aspect = (named(wanted.aspect) ?? named(texture.aspect) ?? texture.aspects[0]) as TextureAspect;
  const below = (count: number, index = 0) => Math.min(index, count - 1);
  const mip = below(texture.mips, wanted.mip ?? texture.mip);
  const layer = below(texture.layers, wanted.layer ?? texture.layer);
  const slice = below(sizeAt(aspect, mip).depth, wanted.slice ?? texture.slice);
  return { part: { mip, layer, aspect: aspect.name, slice, sample: below(texture.samples, wanted.sample) }, aspect };
}

interface ChoiceProps {
  name: string;
  count: number;
  value: number;
  onChange: (index: number) => void;
  label?: (index: number) => string | undefined;
}

function Choice({ name, count, value, onChange, label = String }: ChoiceProps) {
  if (count < 2) return null;
  const options = numbered(Array.from({ length: count }, (_, index) => label(index) ?? ""));
  return <LabelledSelect label={name} {...{ value, options, onChange }} />;
}

interface Props {
  texture: Texture;
  aspect: TextureAspect;
  part: Part;
  onChange: (change: Partial<Part>) => void;
}

export function PartControls({ texture, aspect, part, onChange }: Props) {
  const { aspects, layers } = texture;
  const group = texture.cube && layers % faces.length === 0 ? faces.length : 1;
  const face = part.layer % group;
  return (
    <>
      <Choice
        name={aspects.some(({ name }) => name === "plane0") ? "Plane" : "Aspect"}
        count={aspects.length}
        value={aspects.indexOf(aspect)}
        label={(index) => aspects[index]?.name}
        onChange={(index) => onChange({ aspect: aspects[index]?.name })}
      />
      <Choice
        name="Mip"
        count={texture.mips}
        value={part.mip}
        label={(mip) => `${mip} · ${sizeAt(aspect, mip).width}×${sizeAt(aspect, mip).height}`}
        onChange={(mip) => onChange({ mip })}
      />
      <Choice
        name={group > 1 ? "Cube" : "Layer"}
        count={layers / group}
        value={Math.floor(part.layer / group)}
        onChange={(index) => onChange({ layer: index * group + face })}
      />
      <Choice
        name="Face"
        count={group}
        value={face}
        label={(index) => faces[index]}
        onChange={(index) => onChange({ layer: part.layer - face + index })}
      />
      <Choice
        name="Slice"
        count={sizeAt(aspect, part.mip).depth}
        value={part.slice}
        onChange={(slice) => onChange({ slice })}
      />
      <Choice name="Sample" count={texture.samples} value={part.sample} onChange={(sample) => onChange({ sample })} />
    </>
  );
}
