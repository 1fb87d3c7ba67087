// A sampler's effect on a test pattern, above its properties.
import { useQuery } from "../client/query";
import { Failure, Notices } from "../controls/controls";
import { RestrictedNotice } from "../controls/restricted";
import { pictureUrl } from "../controls/wording";
import type { ViewerProps } from "../resource/viewer";
import { Properties } from "./properties";

export function SamplerViewer({ id }: ViewerProps) {
  const pattern = useQuery("sampler/pattern", { sampler: id }, { progress: "Sampling the test pattern" });
  return (
    <>
      <RestrictedNotice />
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
      <Notices tone="info" of={pattern.value?.notes} />
      <Properties key={id} id={id} />
    </>
  );
}
