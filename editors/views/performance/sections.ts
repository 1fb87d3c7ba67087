// Names every section of the Performance tab, in order. Each is mounted only while there is a profile.
import type { FunctionComponent } from "preact";
import type { Section, ViewProps } from "../client/tabs";
import { CountersSection } from "./counters";
import { HeatMapView } from "./heat_map";
import { PipelinesSection } from "./pipelines";
import { CostGraphSection } from "./shaders/cost_graph";
import { ShadersSection } from "./shaders/shaders";
import { TimelineSection } from "./timeline";

interface Entry {
  icon: string;
  /** Fills a flex column. It is kept once seen, and starts again with each new profile. */
  View: FunctionComponent<ViewProps>;
}

export const sections: Record<Section, Entry> = {
  Timeline: { icon: "history", View: TimelineSection },
  Counters: { icon: "table", View: CountersSection },
  Pipelines: { icon: "circuit-board", View: PipelinesSection },
  Shaders: { icon: "file-code", View: ShadersSection },
  "Cost Graph": { icon: "flame", View: CostGraphSection },
  "Heat Map": { icon: "symbol-color", View: HeatMapView },
};
