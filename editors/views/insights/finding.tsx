// One insight, wherever it is shown: what was found and its state, and when unfolded its advice, proof and places.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Insight, InsightPlace, InsightProof, ProgramLine } from "../../generated/methods";
import { useHost } from "../client/host";
import { pluginOfRule } from "../client/plugins";
import { useTabs } from "../client/tabs";
import { Chevron, Icon, Link, NodeLink, RevealLink } from "../controls/controls";
import { Mark } from "../controls/figures";
import { softwareNote } from "../controls/profiling";
import { fileName, grouped, kindIcons, sentence } from "../controls/wording";
import { PluginName } from "../plugins/plugin_view";
import { OpenLink } from "../resource/open_link";
import { WhyInvisibleLink } from "../visibility/why_link";
import { Prove } from "./prove";
import { bytesSaved, gpuNames, ifRepeated, savedInterval, severityTones, statusNames, timeSaved } from "./wording";

const isResource = (id: string | undefined): id is string => /^(buffer|image)\d+$/.test(id ?? "");

/** A pass and the image that it draws often have one name, so an icon tells them apart. */
const Named = ({ icon, title, children }: { icon: string; title?: string; children: ComponentChildren }) => (
  <span class="named" title={title}>
    <Icon name={icon} />
    {children}
  </span>
);

function NodeName({ path, label }: { path: string; label?: string }) {
  return (
    <Named icon={/\/pass\d+$/.test(path) ? kindIcons.pass : kindIcons.call} title={`${label}\n${path}`}>
      <NodeLink path={path} label={label} />
    </Named>
  );
}

/** Any object's name. Those that the Memory view lists lead there, and others to their viewer. */
function ObjectName({ id = "", name }: { id?: string; name: string }) {
  const tabs = useTabs();
  const target = isResource(id) ? { resourceId: id } : /^deviceMemory\d+$/.test(id) && { allocation: { id, name } };
  if (/^(pipeline|sampler|shader|shaderModule|accelerationStructure)\d+$/.test(id))
    return <OpenLink to={{ id }}>{name}</OpenLink>;
  if (!target) return <span>{name}</span>;
  return (
    <Named icon="database" title={id}>
      <Link onClick={() => tabs.open("Memory", target)}>{name}</Link>
    </Named>
  );
}

function SourceLink({ of: { file, line, function: name } }: { of: ProgramLine }) {
  const { openSource } = useHost();
  const place = `${fileName(file)}:${line}`;
  return (
    <span title={`${name}\n${file}:${line}`}>
      {openSource ? <Link onClick={() => openSource(file, line)}>{place}</Link> : place}
    </span>
  );
}

function ShaderLink({ of: { file = "", line, node } }: { of: Insight }) {
  const tabs = useTabs();
  return (
    <Link onClick={() => tabs.open("Performance", { section: "Shaders", node, file, line })}>
      {fileName(file)}
      {line ? `:${line}` : ""}
    </Link>
  );
}

/** Says only how it differs from the insight's first place. */
const Place = ({ of, first }: { of: InsightPlace; first: Insight }) => (
  <div class="facts">
    {of.node && <NodeLink path={of.node} />}
    {of.nodeLabel !== first.nodeLabel && <span>{of.nodeLabel}</span>}
    {of.resource && (!of.node || of.resourceId !== first.resourceId) && (
      <ObjectName id={of.resourceId} name={of.resource} />
    )}
    {of.source && JSON.stringify(of.source) !== JSON.stringify(first.source) && <SourceLink of={of.source} />}
    {of.count > 1 && <span class="faint">{grouped(of.count)} times</span>}
  </div>
);

function Proof({ of: { identical, message, device, time } }: { of: InsightProof }) {
  return (
    <>
      {identical ? "A replay with the fix gave the same outputs." : sentence(message.replace(/^withdrawn: /, ""))}{" "}
      {time && (
        <>
          GPU time saved: {savedInterval(time)} <Mark basis="measured" />.{" "}
        </>
      )}
      <span class="faint">
        On {device}. {time?.software && softwareNote}
      </span>
    </>
  );
}

const Fact = ({ name, children }: { name: string; children: ComponentChildren }) => (
  <>
    <dt>{name}</dt>
    <dd>{children}</dd>
  </>
);

function Facts({ of }: { of: Insight }) {
  const { node, resourceId, places, totalPlaces, relatedNodes, relatedResources } = of;
  const resource = isResource(resourceId) && { resourceId };
  const inGraph = of.pass ? { node: of.pass } : resource || (node && { node });
  return (
    <>
      <dl>
        <Fact name="Advice">{of.advice}</Fact>
        {of.proof && (
          <Fact name="Proof">
            <Proof of={of.proof} />
          </Fact>
        )}
        {of.whyUnproved && <Fact name="Not proved">{sentence(of.whyUnproved)}</Fact>}
        {!of.provable && !of.proof && !of.whyUnproved && <Fact name="Proof">A replay cannot try this advice.</Fact>}
        {relatedNodes.length + relatedResources.length > 0 && (
          <Fact name="Related">
            <div class="facts">
              {relatedNodes.map((each) => (
                <NodeName key={each.path} {...each} />
              ))}
              {relatedResources.map((each) => (
                <ObjectName key={each.id} {...each} />
              ))}
            </div>
          </Fact>
        )}
        {totalPlaces > 1 && (
          <Fact name="Places">
            {places.map((place, index) => (
              <Place key={index} of={place} first={of} />
            ))}
            {totalPlaces > places.length && <p class="faint">And {grouped(totalPlaces - places.length)} more.</p>}
          </Fact>
        )}
      </dl>
      <div class="elsewhere">
        {resource && <OpenLink to={{ id: resource.resourceId }}>Open in Viewer</OpenLink>}
        {inGraph && <RevealLink tab="Dependencies" target={inGraph} />}
        {resource && <RevealLink tab="Memory" target={resource} />}
        <code class="faint">{of.rule}</code>
      </div>
    </>
  );
}

export function Finding({ of, unfolded }: { of: Insight; unfolded: boolean }) {
  const [chosen, setChosen] = useState<boolean>();
  // A proof that fails, or cannot tell, says why at once.
  const open = chosen ?? (unfolded || of.status === "withdrawn" || of.whyUnproved !== undefined);
  const tone = severityTones[of.severity];
  const saved = bytesSaved(of);
  const plugin = pluginOfRule(of.rule);
  const time = of.status === "proved" && of.proof?.time;
  return (
    <li class={`finding ${of.status}`} data-rule={of.rule}>
      <button class="headline" aria-expanded={open} onClick={() => setChosen(!open)}>
        <Chevron open={open} />
        <span class="severity" role="img" aria-label={of.severity} title={of.severity}>
          <Icon name={of.status === "withdrawn" ? "circle-slash" : `${tone} tone-${tone}`} />
        </span>
        <span class="message">{sentence(of.message)}</span>
      </button>
      <div class="facts faint">
        {of.pass && of.pass !== of.node && <NodeName path={of.pass} label={of.passLabel} />}
        {of.node && <NodeName path={of.node} label={of.nodeLabel} />}
        {of.resource && <ObjectName id={of.resourceId} name={of.resource} />}
        {of.source && <SourceLink of={of.source} />}
        {of.file && <ShaderLink of={of} />}
        {of.rule === "invisible-draw" && of.node && <WhyInvisibleLink draw={of.node} />}
        {of.count > 1 && <span>{grouped(of.count)} times</span>}
        {of.saved && saved && (
          <span>
            saves {saved} <Mark basis={of.saved.basis} />
          </span>
        )}
        <span>{gpuNames[of.gpus]}</span>
        {of.assumesRepeat && <span>{ifRepeated}</span>}
        {plugin && <PluginName name={plugin} />}
      </div>
      <div class="state">
        <span class="line">
          {of.status === "proved" && <Icon name="verified-filled tone-pass" />}
          {(of.severity !== "error" || of.provable) && (
            <span class={of.status === "proved" ? undefined : "faint"}>{statusNames[of.status]}</span>
          )}
        </span>
        {time && <span class="faint">{timeSaved(time)}</span>}
        <Prove id={of.id} done={!of.provable || of.status !== "advice"} />
      </div>
      {open && <Facts of={of} />}
    </li>
  );
}
