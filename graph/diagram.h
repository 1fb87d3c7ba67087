// A drawing of boxes, clusters and arrows: what goes to Graphviz as DOT, and the places that come back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/paths.h"

namespace vkscope::graph {

// Colours are "#rrggbb". Text may hold any bytes.
struct Diagram {
  struct Cluster {
    std::string label;
    std::optional<size_t> parent;  // It comes earlier.
  };
  // A part of a node's lower edge, where an arrow can start.
  struct Cell {
    std::vector<std::string> lines;
    int centre = 0;  // From the node's left side; rising.
  };
  struct Node {
    std::string title;
    std::vector<std::string> lines;
    std::vector<Cell> cells;
    std::optional<size_t> cluster;
    int width = 0;
    int height = 0;
    std::string fill;
    std::string outline;
    bool heavy = false;
  };
  enum class Line : uint8_t { Solid, Dashed, Dotted };
  struct Edge {
    Arc arc;  // It points downwards when it leads to a later node, else upwards.
    std::optional<size_t> cell;
    std::string label;
    std::string colour;
    Line line = Line::Solid;
    bool heavy = false;
  };

  std::string caption;
  // Sibling clusters stand below one another, by edges that are not drawn. Their nodes must come in their order.
  bool stacked = true;
  std::vector<Cluster> clusters;
  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

// Both ask for a cheaper layout as the diagram grows.
// With its text and colours. A node is as large as its text.
std::string dotToDraw(const Diagram& diagram);
// With neither, for someone else to draw. A node has its given size, and a cluster has room for a line at its top.
std::string dotToPlace(const Diagram& diagram);

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
};

// From the top left, in the order of the diagram's lists.
struct Places {
  Box whole;
  std::vector<Box> clusters;
  std::vector<Box> nodes;
  std::vector<std::vector<Point>> edges;  // Cubic Bézier pieces. A straight one where Graphviz found no route.
};

// Reads what `vkscope-layout places` wrote for `dotToPlace`. Nothing when that is cut short or of another diagram.
std::optional<Places> readPlaces(const Diagram& diagram, const std::string& output);

}  // namespace vkscope::graph
