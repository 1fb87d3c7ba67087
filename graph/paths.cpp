#include "graph/paths.h"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>

namespace vkscope::graph {
namespace {

using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;

// The numbering is a topological order of the result.
Graph risingPart(size_t vertices, std::span<const Arc> arcs) {
  Graph graph(vertices);
  for (const Arc& arc : arcs)
    if (arc.from < arc.to) boost::add_edge(arc.from, arc.to, graph);
  return graph;
}

auto successors(const Graph& graph, size_t vertex) {
  return boost::make_iterator_range(boost::adjacent_vertices(vertex, graph));
}

}  // namespace

std::vector<bool> reachable(size_t vertices, std::span<const Arc> arcs, std::span<const Vertex> seeds,
                            Direction direction) {
  Graph graph(vertices);
  const bool forwards = direction == Direction::Forwards;
  for (const Arc& arc : arcs) boost::add_edge(forwards ? arc.from : arc.to, forwards ? arc.to : arc.from, graph);

  std::vector<boost::default_color_type> colours(vertices, boost::white_color);
  boost::queue<size_t> queue;
  boost::breadth_first_visit(graph, seeds.begin(), seeds.end(), queue, boost::default_bfs_visitor(), colours.data());
  std::vector<bool> reached(vertices);
  for (size_t vertex = 0; vertex < vertices; ++vertex) reached[vertex] = colours[vertex] != boost::white_color;
  return reached;
}

std::vector<bool> implied(size_t vertices, std::span<const Arc> arcs) {
  const Graph graph = risingPart(vertices, arcs);
  // What each vertex reaches by two or more arcs, and by any number.
  std::vector<boost::dynamic_bitset<>> far(vertices, boost::dynamic_bitset<>(vertices));
  std::vector<boost::dynamic_bitset<>> all(vertices);
  for (size_t vertex = vertices; vertex-- > 0;) {
    for (const size_t next : successors(graph, vertex)) far[vertex] |= all[next];
    all[vertex] = far[vertex];
    for (const size_t next : successors(graph, vertex)) all[vertex].set(next);
  }
  std::vector<bool> result;
  result.reserve(arcs.size());
  for (const Arc& arc : arcs) result.push_back(far[arc.from].test(arc.to));
  return result;
}

std::vector<Vertex> heaviestPath(std::span<const double> weights, std::span<const Arc> arcs) {
  const Graph graph = risingPart(weights.size(), arcs);
  // Of the heaviest path that starts at each vertex. One that ends there is its own next.
  std::vector<double> totals(weights.begin(), weights.end());
  std::vector<size_t> nexts(weights.size());
  for (size_t vertex = weights.size(); vertex-- > 0;) {
    nexts[vertex] = vertex;
    for (const size_t next : successors(graph, vertex)) {
      if (weights[vertex] + totals[next] <= totals[vertex]) continue;
      totals[vertex] = weights[vertex] + totals[next];
      nexts[vertex] = next;
    }
  }
  const auto heaviest = std::ranges::max_element(totals);
  if (heaviest == totals.end() || *heaviest <= 0) return {};
  std::vector<Vertex> path{static_cast<Vertex>(heaviest - totals.begin())};
  while (nexts[path.back()] != path.back()) path.push_back(static_cast<Vertex>(nexts[path.back()]));
  return path;
}

}  // namespace vkscope::graph
