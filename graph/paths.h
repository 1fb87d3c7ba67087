// Questions about the paths of a directed graph, whose vertices are the numbers from 0.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vkscope::graph {

using Vertex = uint32_t;

struct Arc {
  Vertex from = 0;
  Vertex to = 0;
};

enum class Direction : uint8_t { Forwards, Backwards };

// For each vertex, whether it is a seed, or follows from one (backwards: leads to one). There may be cycles.
std::vector<bool> reachable(size_t vertices, std::span<const Arc> arcs, std::span<const Vertex> seeds,
                            Direction direction);

// For each arc, whether a path of two or more arcs joins its ends too; the others are the transitive reduction.
// Only arcs that lead to a higher number make paths, or are ever implied.
std::vector<bool> implied(size_t vertices, std::span<const Arc> arcs);

// The path whose vertices weigh most, along arcs that lead to a higher number. Empty when nothing weighs anything.
std::vector<Vertex> heaviestPath(std::span<const double> weights, std::span<const Arc> arcs);

}  // namespace vkscope::graph
