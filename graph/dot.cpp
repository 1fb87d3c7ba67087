#include <algorithm>
#include <boost/locale/utf.hpp>
#include <functional>
#include <map>
#include <sstream>
#include <utility>

#include "graph/diagram.h"

namespace vkscope::graph {
namespace {

constexpr size_t kMostLetters = 64;
constexpr size_t kMostStackedEnds = 3;
constexpr size_t kMostStackedNodes = 200;
constexpr const char* kFaint = "#57606a";

// Controls, what reorders a line, and what XML forbids.
bool isUnprintable(char32_t letter) {
  return letter < 0x20 || (letter >= 0x7f && letter < 0xa0) || (letter >= 0x2028 && letter <= 0x202e) ||
         (letter >= 0x2066 && letter <= 0x2069) || letter == 0xfffe || letter == 0xffff;
}

// For an HTML-like label, which is the one kind in which no quoting rule depends on the neighbouring letters.
std::string escaped(const std::string& words) {
  namespace utf = boost::locale::utf;
  std::string out;
  size_t letters = 0;
  for (auto at = words.begin(); at != words.end();) {
    if (++letters > kMostLetters) return out + "…";
    const auto start = at;
    const utf::code_point letter = utf::utf_traits<char>::decode(at, words.end());
    if (letter == utf::illegal || letter == utf::incomplete) {
      at = start + 1;
      out += "\uFFFD";
    } else if (isUnprintable(letter)) {
      out += letter == '\n' || letter == '\t' ? " " : "\uFFFD";
    } else if (letter == '&') {
      out += "&amp;";
    } else if (letter == '<' || letter == '>') {
      out += letter == '<' ? "&lt;" : "&gt;";
    } else if (letter == '\\') {
      out += "\\\\";  // Otherwise \N would become the node's name.
    } else {
      out.append(start, at);
    }
  }
  // Graphviz refuses an element with nothing in it.
  return out.empty() ? " " : out;
}

std::string small(const std::string& words) {
  return std::string(R"(<font point-size="9" color=")") + kFaint + "\">" + escaped(words) + "</font>";
}

// dot's time grows far faster than the graph, most of it in placing nodes and routing splines.
const char* effortFor(const Diagram& diagram) {
  const size_t size = diagram.nodes.size() + diagram.edges.size();
  if (size <= 200) return "nslimit=8";
  if (size <= 800) return "nslimit=1, mclimit=0.3, splines=polyline";
  return "nslimit=0.2, nslimit1=1, mclimit=0.05, splines=line";
}

// What the two kinds of DOT say differently.
struct Attributes {
  std::function<void(std::ostream&, const Diagram::Cluster&)> cluster;
  std::function<void(std::ostream&, const Diagram::Node&)> node;
  std::function<void(std::ostream&, const Diagram::Edge&)> edge;
};

void writeMembers(std::ostream& out, const Diagram& diagram, const Attributes& attributes, std::optional<size_t> of,
                  const std::string& indent) {
  for (size_t index = of ? *of + 1 : 0; index < diagram.clusters.size(); ++index) {
    if (diagram.clusters[index].parent != of) continue;
    out << indent << "subgraph cluster" << index << " {\n" << indent << "  graph [";
    attributes.cluster(out, diagram.clusters[index]);
    out << "];\n";
    writeMembers(out, diagram, attributes, index, indent + "  ");
    out << indent << "}\n";
  }
  for (size_t index = 0; index < diagram.nodes.size(); ++index) {
    if (diagram.nodes[index].cluster != of) continue;
    out << indent << 'n' << index << " [";
    attributes.node(out, diagram.nodes[index]);
    out << "];\n";
  }
}

// Invisible edges put each cluster below its earlier sibling. Side by side, they make a wide and tangled picture.
void writeStacking(std::ostream& out, const Diagram& diagram) {
  const auto isIn = [&](size_t node, size_t cluster) {
    std::optional<size_t> around = diagram.nodes[node].cluster;
    while (around && around != cluster) around = diagram.clusters[*around].parent;
    return around.has_value();
  };
  // A few of the nodes that no edge within the cluster enters, or leaves.
  const auto endsOf = [&](size_t cluster, bool top) {
    std::vector<bool> inner(diagram.nodes.size());
    for (const Diagram::Edge& edge : diagram.edges) {
      const auto [upper, lower] = std::minmax(edge.arc.from, edge.arc.to);
      if (isIn(upper, cluster) && isIn(lower, cluster)) inner[top ? lower : upper] = true;
    }
    std::vector<size_t> ends;
    for (size_t step = 0; step < inner.size() && ends.size() < kMostStackedEnds; ++step)
      if (const size_t node = top ? step : inner.size() - 1 - step; !inner[node] && isIn(node, cluster))
        ends.push_back(node);
    return ends;
  };
  std::map<std::optional<size_t>, size_t> lastChild;
  for (size_t cluster = 0; cluster < diagram.clusters.size(); ++cluster) {
    const auto [last, isFirst] = lastChild.try_emplace(diagram.clusters[cluster].parent, cluster);
    if (isFirst) continue;
    const std::vector<size_t> tops = endsOf(cluster, true);
    for (const size_t bottom : endsOf(std::exchange(last->second, cluster), false))
      for (const size_t top : tops) out << "  n" << bottom << " -> n" << top << " [style=invis];\n";
  }
}

std::string write(const Diagram& diagram, const std::string& defaults, const Attributes& attributes) {
  std::ostringstream out;
  out << "digraph dependencies {\n  graph [" << effortFor(diagram) << "];\n"
      << "  node [shape=none, margin=0, width=0, height=0];\n"
      << defaults;
  writeMembers(out, diagram, attributes, std::nullopt, "  ");
  for (size_t index = 0; index < diagram.edges.size(); ++index) {
    const Diagram::Edge& edge = diagram.edges[index];
    // Written the other way round, an arrow that points upwards leaves the order of the nodes alone.
    const bool upwards = edge.arc.from > edge.arc.to;
    out << "  n" << (upwards ? edge.arc.to : edge.arc.from);
    if (edge.cell && edge.arc.from < edge.arc.to) out << ":c" << *edge.cell << ":s";
    out << " -> n" << (upwards ? edge.arc.from : edge.arc.to) << " [id=e" << index;
    attributes.edge(out, edge);
    out << "];\n";
  }
  if (diagram.stacked && diagram.nodes.size() <= kMostStackedNodes) writeStacking(out, diagram);
  out << "}\n";
  return out.str();
}

void drawCluster(std::ostream& out, const Diagram::Cluster& cluster) {
  out << "label=<" << escaped(cluster.label) << R"(>, labelloc=t, labeljust=l, fontsize=11, style="rounded,filled", )"
      << R"(color="#afb8c1", fillcolor="#8c959f0d")";
}

void drawNode(std::ostream& out, const Diagram::Node& node) {
  const std::string row =
      R"(<tr><td cellpadding="1" colspan=")" + std::to_string(std::max<size_t>(node.cells.size(), 1)) + "\">";
  out << R"(label=<<table style="rounded" cellborder="0" cellspacing="3" cellpadding="3" border=")"
      << (node.heavy ? 3 : 1) << "\" color=\"" << node.outline << "\" bgcolor=\"" << node.fill << "\">" << row << "<b>"
      << escaped(node.title) << "</b></td></tr>";
  for (const std::string& line : node.lines) out << row << small(line) << "</td></tr>";
  for (size_t index = 0; index < node.cells.size(); ++index) {
    out << (index == 0 ? "<tr>" : "") << R"(<td bgcolor="#ffffff" port="c)" << index << "\">";
    const std::vector<std::string>& lines = node.cells[index].lines;
    for (size_t line = 0; line < lines.size(); ++line)
      out << (line == 0 ? R"(<font point-size="10">)" + escaped(lines[0]) + "</font>" : "<br/>" + small(lines[line]));
    out << (index + 1 == node.cells.size() ? "</td></tr>" : "</td>");
  }
  out << "</table>>";
}

void drawEdge(std::ostream& out, const Diagram::Edge& edge) {
  out << ", color=\"" << edge.colour << '"';
  if (edge.arc.from > edge.arc.to) out << ", dir=back";
  if (edge.line != Diagram::Line::Solid)
    out << ", style=" << (edge.line == Diagram::Line::Dashed ? "dashed" : "dotted");
  if (edge.heavy) out << ", penwidth=2.5";
  if (!edge.label.empty()) out << ", fontcolor=\"" << edge.colour << "\", label=< " << escaped(edge.label) << '>';
}

constexpr const char* kBareTable = R"(label=<<table border="0" cellspacing="0" cellpadding="0"><tr>)";

void writeBlank(std::ostream& out, int width, int height, const std::string& more = {}) {
  out << R"(<td fixedsize="true" width=")" << width << "\" height=\"" << height << '"' << more << "></td>";
}

void placeCluster(std::ostream& out, const Diagram::Cluster& cluster) {
  out << "margin=14, " << kBareTable;
  writeBlank(out, 56 + (8 * static_cast<int>(std::min<size_t>(cluster.label.size(), 28))), 20);
  out << "</tr></table>>";
}

void placeNode(std::ostream& out, const Diagram::Node& node) {
  out << kBareTable;
  int left = 0;
  for (size_t index = 0; index < node.cells.size(); ++index) {
    const int centre = node.cells[index].centre;
    writeBlank(out, centre - 1 - left, node.height);
    writeBlank(out, 2, node.height, " port=\"c" + std::to_string(index) + '"');
    left = centre + 1;
  }
  writeBlank(out, node.width - left, node.height);
  out << "</tr></table>>";
}

}  // namespace

std::string dotToDraw(const Diagram& diagram) {
  const std::string font = R"(fontname="DejaVu Sans,sans-serif", fontcolor="#1f2328")";
  std::string defaults = "  graph [" + font + ", fontsize=10, pad=0.25, nodesep=0.3, ranksep=0.45, labelloc=b, label=<";
  std::istringstream caption(diagram.caption);
  for (std::string line; std::getline(caption, line);) defaults += escaped(line) + "<br/>";
  defaults += " >];\n  node [" + font + ", fontsize=12];\n  edge [" + font + ", fontsize=9, arrowsize=0.7];\n";
  return write(diagram, defaults, {drawCluster, drawNode, drawEdge});
}

std::string dotToPlace(const Diagram& diagram) {
  // Edges fan out between the rows, and must stay apart when the whole is seen from afar.
  return write(diagram, "  graph [nodesep=0.5, ranksep=1.6];\n  edge [dir=none];\n",
               {placeCluster, placeNode, [](std::ostream&, const Diagram::Edge&) {}});
}

}  // namespace vkscope::graph
