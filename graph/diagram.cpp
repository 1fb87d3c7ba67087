#include "graph/diagram.h"

#include <algorithm>
#include <sstream>

namespace vkscope::graph {
namespace {

std::vector<Point> straightLine(const Box& from, const Box& to) {
  const Point start{from.x + (from.width / 2), from.y + from.height};
  const Point end{to.x + (to.width / 2), to.y};
  return {start, start, end, end};
}

}  // namespace

std::optional<Places> readPlaces(const Diagram& diagram, const std::string& output) {
  Places places;
  places.clusters.resize(diagram.clusters.size());
  places.nodes.resize(diagram.nodes.size());
  places.edges.resize(diagram.edges.size());

  std::istringstream in(output);
  std::string name;
  size_t index = 0;
  const auto read = [&](Box& box) { in >> box.x >> box.y >> box.width >> box.height; };
  while (in >> name >> index && name != "whole") {
    if (name == "cluster" && index < places.clusters.size()) {
      read(places.clusters[index]);
    } else if (name == "node" && index < places.nodes.size()) {
      read(places.nodes[index]);
    } else if (name == "point" && index < places.edges.size()) {
      Point& point = places.edges[index].emplace_back();
      in >> point.x >> point.y;
    } else {
      return std::nullopt;
    }
  }
  read(places.whole);
  if (!in) return std::nullopt;

  for (size_t edge = 0; edge < places.edges.size(); ++edge) {
    const Arc arc = diagram.edges[edge].arc;
    std::vector<Point>& points = places.edges[edge];
    if (arc.from > arc.to) std::ranges::reverse(points);
    if (points.empty()) points = straightLine(places.nodes[arc.from], places.nodes[arc.to]);
  }
  return places;
}

}  // namespace vkscope::graph
