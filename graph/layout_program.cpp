// vkscope-layout svg|png|places: lays out the DOT on its input. It is a process of its own because Graphviz is not
// thread-safe, cannot be cancelled, and exits when it gives up.
#include <gvc.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): Graphviz's names.
extern "C" {
extern gvplugin_library_t gvplugin_core_LTX_library;
extern gvplugin_library_t gvplugin_dot_layout_LTX_library;
extern gvplugin_library_t gvplugin_pango_LTX_library;
}
// NOLINTEND(readability-identifier-naming)

namespace {

// Older versions take their strings without const.
char* loose(const char* words) { return const_cast<char*>(words); }

// Graphviz's y rises upwards.
void printBox(const char* kind, const char* number, const boxf& box, const boxf& whole) {
  std::printf("%s %s %.1f %.1f %.1f %.1f\n", kind, number, box.LL.x - whole.LL.x, whole.UR.y - box.UR.y,
              box.UR.x - box.LL.x, box.UR.y - box.LL.y);
}

void printClusters(Agraph_t* graph, const boxf& whole) {
  for (Agraph_t* cluster = agfstsubg(graph); cluster; cluster = agnxtsubg(cluster)) {
    printBox("cluster", agnameof(cluster) + std::string_view("cluster").size(), GD_bb(cluster), whole);
    printClusters(cluster, whole);
  }
}

// What graph::readPlaces reads. Each thing's number is in the name that graph::dotToPlace gave it.
void printPlaces(Agraph_t* graph) {
  const boxf whole = GD_bb(graph);
  printClusters(graph, whole);
  for (Agnode_t* node = agfstnode(graph); node; node = agnxtnode(graph, node)) {
    const pointf centre = ND_coord(node);
    const pointf half{ND_width(node) * POINTS_PER_INCH / 2, ND_height(node) * POINTS_PER_INCH / 2};
    printBox("node", agnameof(node) + 1,
             {{centre.x - half.x, centre.y - half.y}, {centre.x + half.x, centre.y + half.y}}, whole);
    for (Agedge_t* edge = agfstout(graph, node); edge; edge = agnxtout(graph, edge)) {
      const char* id = agget(edge, loose("id"));
      if (!id || !*id || !ED_spl(edge) || ED_spl(edge)->size == 0) continue;
      const bezier& curve = ED_spl(edge)->list[0];
      for (const pointf* point = curve.list; point != curve.list + curve.size; ++point)
        std::printf("point %s %.1f %.1f\n", id + 1, point->x - whole.LL.x, whole.UR.y - point->y);
    }
  }
  printBox("whole", "0", whole, whole);
}

// Sharp while that is cheap, and never more than about 60 million pixels.
void chooseResolution(Agraph_t* graph) {
  const pointf size = GD_bb(graph).UR;
  const double scale =
      std::min({1.5, 30000 / (std::max(size.x, size.y) + 1), std::sqrt(6e7 / ((size.x * size.y) + 1))});
  GD_drawing(graph)->dpi = scale * POINTS_PER_INCH;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) {
    std::fputs("vkscope-layout is a part of vkscope; use `vkscope graph`\n", stderr);
    return 2;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const std::string format = arguments[1];

  // Places need no text, and so no search for fonts.
  const lt_symlist_t plugins[] = {
      {"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library},
      {"gvplugin_core_LTX_library", &gvplugin_core_LTX_library},
      {format == "places" ? nullptr : "gvplugin_pango_LTX_library", &gvplugin_pango_LTX_library},
      {nullptr, nullptr}};
  GVC_t* context = gvContextPlugins(plugins, 0);
  Agraph_t* graph = agread(stdin, nullptr);
  if (!graph) return 2;
  if (gvLayout(context, graph, "dot") != 0) return 2;

  if (format == "places") {
    printPlaces(graph);
  } else {
    if (format == "png") chooseResolution(graph);
    if (gvRender(context, graph, format == "png" ? "png:cairo" : "svg:svg", stdout) != 0) return 2;
  }
  return std::fflush(stdout) == 0 ? 0 : 2;
}
