// A sampler's effect on a test pattern, above its properties.
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Failure, Notice } from "../controls/controls";
import { WhyRestricted } from "../controls/restricted";
import { pictureUrl } from "../controls/wording";
import type { ViewerProps } from "../resource/viewer";
import { Properties } from "./properties";

export function SamplerViewer({ id }: ViewerProps) {
  const { replayAllowed } = useHost();
  const version = useSession().device.value;
  const pattern = useQuery("sampler/pattern", { sampler: id }, { progress: "Sampling the test pattern", version });
  return (
    <>
      {!replayAllowed && (
        <Notice tone="info">
          <WhyRestricted />
        </Notice>
      )}
      <Failure of={pattern} />
      <section class="sampler-pattern" aria-label="Test pattern">
        {pattern.value?.panels.map(({ title, description, picture }) => (
          <figure key={title} aria-busy={pattern.busy}>
            <img alt={title} src={pictureUrl(picture)} width={picture.width} height={picture.height} />
            <figcaption>
              {title}
              <p class="faint">{description}</p>
            </figcaption>
          </figure>
        ))}
      </section>
      {pattern.value?.notes.map((note) => (
        <Notice key={note} tone="info">
          {note}
        </Notice>
      ))}
      <Properties key={id} id={id} />
    </>
  );
}
