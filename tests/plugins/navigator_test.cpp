#include "tests/backend/examples.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::FindNodes;
using protocol::GetNode;
using protocol::ListChildren;
using protocol::NodeKind;

Strings labelsOf(const protocol::NodeList& list) {
  Strings labels;
  for (const protocol::Node& node : list.nodes) labels.push_back(node.label);
  return labels;
}

// The paths of every node below one, parents first.
void walk(test::Served& served, const std::string& path, Strings& paths) {
  for (const protocol::Node& node : served.call<ListChildren>({.node = path}).nodes) {
    paths.push_back(node.path);
    const size_t before = paths.size();
    walk(served, node.path, paths);
    CHECK(node.hasChildren == (paths.size() > before));
    CHECK(served.call<GetNode>({.node = node.path}).node.label == node.label);
  }
}

TEST_CASE("with no driver, walking the tree meets the nodes that find lists, in the same order") {
  test::Served served(test::noDriver());
  served.call<protocol::OpenTrace>({.path = test::computeTrace()});
  REQUIRE(served.call<protocol::ListDevices>({}).total == 0);
  Strings walked;
  walk(served, "", walked);
  Strings found;
  for (const protocol::Node& node : served.call<FindNodes>({}).nodes) found.push_back(node.path);
  CHECK(walked == found);
  CHECK(served.call<FindNodes>({.kind = NodeKind::Dispatch}).total == 3);
}

TEST_CASE("lists are filtered, then paged") {
  Scene scene;
  const Image target = scene.colorImage("target");
  for (const char* name : {"Shadow near", "Sky", "shadow far", "SHADOW blur"})
    scene.pass(name).clear(target).drawTriangle().store(target);
  Trace trace = scene.captureAndOpen();
  const auto shadows = [&](uint64_t offset, std::optional<uint64_t> limit) {
    const auto list =
        trace.call<FindNodes>({.kind = NodeKind::Pass, .filter = "sHadow", .offset = offset, .limit = limit});
    CHECK(list.total == 3);
    return labelsOf(list);
  };
  CHECK(shadows(0, {}) == Strings{"Shadow near", "shadow far", "SHADOW blur"});
  CHECK(shadows(1, 1) == Strings{"shadow far"});
  CHECK(shadows(2, UINT64_MAX) == Strings{"SHADOW blur"});
  CHECK(shadows(0, 0).empty());
  CHECK(shadows(UINT64_MAX, 2).empty());

  const std::string commands = trace.paths(NodeKind::CommandBuffer).at(0);
  CHECK(labelsOf(trace.call<ListChildren>({.node = commands, .filter = "shadow", .offset = 1, .limit = 1})) ==
        Strings{"shadow far"});
  CHECK(trace.call<ListChildren>({.filter = "sky"}).total == 1);
  CHECK(trace.call<ListChildren>({.filter = "sea"}).total == 0);
}

TEST_CASE("a group that spans command buffers is found once, and a search under it covers all its parts") {
  Scene scene;
  const Buffer buffer = scene.buffer("buffer");
  scene.fill(buffer, 1).beginLabel("long").fill(buffer, 2).nextCommandBuffer().fill(buffer, 3).endLabel().fill(buffer,
                                                                                                               4);
  Trace trace = scene.captureAndOpen();

  const auto groups = trace.find(NodeKind::Group);
  REQUIRE(groups.size() == 1);
  CHECK(trace.call<GetNode>({.node = groups[0].continuation.value_or("")}).node.continued == true);
  const Strings fills = trace.paths(NodeKind::Transfer);
  CHECK(trace.paths(NodeKind::Transfer, groups[0].path) == Strings{fills.at(1), fills.at(2)});
}

TEST_CASE("a node gives its call's arguments, with names for handles, whatever bytes are in those") {
  Scene scene;
  scene.beginLabel("caf\xe9 <script>").fill(scene.buffer("\"; rm \xff"), 77, 8, 16).endLabel();
  Trace trace = scene.captureAndOpen();

  const protocol::Node group = trace.find(NodeKind::Group).at(0);
  CHECK(group.label == "caf\uFFFD <script>");
  CHECK(trace.find(NodeKind::Pass).at(0).passKind == protocol::PassKind::Transfer);
  const auto call =
      trace.call<GetNode>({.node = trace.paths(NodeKind::Transfer).at(0)}).call.value_or(protocol::Call{});
  CHECK(call.name == "vkCmdFillBuffer");
  for (const char* argument : {"\"dstBuffer\":\"\\\"; rm \uFFFD\"", "\"dstOffset\":8", "\"size\":16", "\"data\":77"})
    CHECK_MESSAGE(call.arguments.text.find(argument) != std::string::npos, call.arguments.text);
}

TEST_CASE("a path that names no node is refused") {
  Trace trace(test::computeTrace());
  CHECK(trace.refusal<ListChildren>({.node = "submit9"}).find("submit9") != std::string::npos);
  CHECK(trace.refusal<FindNodes>({.under = "nonsense"}).find("nonsense") != std::string::npos);
  CHECK(trace.refusal<GetNode>({.node = ""}).starts_with("the empty path is the top of the tree"));
}

}  // namespace
}  // namespace vkscope::scenes
