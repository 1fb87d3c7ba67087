// Drives `vkscope view` in Chromium. Every step waits for a condition, never for a time. Each part also runs alone.
import "./views/bound.mts";
import "./views/buffers.mts";
import "./views/dependencies.mts";
import "./views/geometry.mts";
import "./views/heat_map.mts";
import "./views/insights.mts";
import "./views/memory.mts";
import "./views/objects.mts";
import "./views/performance.mts";
import "./views/pipelines.mts";
import "./views/shader_cost.mts";
import "./views/textures.mts";
import "./views/workbench.mts";
