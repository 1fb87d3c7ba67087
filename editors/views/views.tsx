// Names every view of our own that has a tab, in the order of the tabs.
import type { FunctionComponent } from "preact";
import { CommandView } from "./bound/command_view";
import type { OwnTab, ViewProps } from "./client/tabs";
import { CompareView } from "./compare/compare";
import { DependenciesView } from "./dependencies/dependencies";
import { MemoryView } from "./memory/memory";
import { CallDetails } from "./navigator/call_details";
import { PerformanceView } from "./performance/performance";
import { ResourceView } from "./resource/resource";
import { SummaryView } from "./summary/summary";

interface View {
  icon: string;
  View: FunctionComponent<ViewProps>;
  /** It shows only what is at the position, so it is dropped behind another tab. Any other view is kept once seen. */
  transient?: boolean;
}

export const views: Record<OwnTab, View> = {
  Summary: { icon: "dashboard", View: SummaryView },
  Attachments: { icon: "file-media", View: CommandView, transient: true },
  Resource: { icon: "inspect", View: ResourceView },
  Dependencies: { icon: "type-hierarchy", View: DependenciesView },
  Memory: { icon: "database", View: MemoryView },
  Performance: { icon: "pulse", View: PerformanceView },
  Compare: { icon: "git-compare", View: CompareView },
  Call: { icon: "symbol-method", View: CallDetails, transient: true },
};
