// The shape, paths and labels of the command tree.
#include "replay/base/text.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

// The paths of all but the plain calls, parents first, as a client that walks the tree finds them.
Strings outline(Trace& trace, const std::optional<std::string>& parent = {}) {
  Strings paths;
  for (const protocol::Node& node : trace.call<protocol::ListChildren>({.node = parent}).nodes) {
    if (node.kind == NodeKind::Call) continue;
    paths.push_back(node.path);
    if (node.hasChildren) std::ranges::copy(outline(trace, node.path), std::back_inserter(paths));
  }
  return paths;
}

Strings callsOf(Trace& trace, const Strings& paths) {
  Strings names;
  for (const std::string& path : paths)
    names.push_back(trace.call<protocol::GetNode>({.node = path}).call.value().name);
  return names;
}

TEST_CASE("the tree goes from frames through submits, command buffers, groups and passes to actions") {
  Scene scene({.frames = "2"});
  const Image target = scene.colorImage("target");
  const Buffer totals = scene.buffer("totals");
  scene.endFrame();
  scene.fill(totals, 0).dispatch({kAccumulateShader, {storage(totals)}, {1}});
  scene.submit();
  scene.pass().clear(target).drawTriangle().store(target);
  scene.nextCommandBuffer().beginLabel("lighting");
  scene.pass().load(target).drawTriangle().drawRect(kTop, kRed).store(target);
  scene.pass().load(target).store(target);
  scene.endLabel();
  scene.endFrame();

  Trace trace = scene.captureAndOpen();
  CHECK(outline(trace) == Strings{
                              "frame2",
                              "frame2/submit2",
                              "frame2/submit2/cb1",
                              "frame2/submit2/cb1/pass1",
                              "frame2/submit2/cb1/pass1/transfer1",
                              "frame2/submit2/cb1/pass2",
                              "frame2/submit2/cb1/pass2/dispatch1",
                              "frame2/submit3",
                              "frame2/submit3/cb1",
                              "frame2/submit3/cb1/pass1",
                              "frame2/submit3/cb1/pass1/draw1",
                              "frame2/submit3/cb2",
                              "frame2/submit3/cb2/group1",
                              "frame2/submit3/cb2/group1/pass1",
                              "frame2/submit3/cb2/group1/pass1/draw1",
                              "frame2/submit3/cb2/group1/pass1/draw2",
                              "frame2/submit3/cb2/group1/pass2",
                          });
  Strings kinds;
  for (const protocol::Node& pass : trace.find(NodeKind::Pass)) kinds.emplace_back(nameOf(pass.passKind.value()));
  CHECK(kinds == Strings{"transfer", "compute", "render", "render", "render"});
  CHECK(trace.labels(NodeKind::Pass, "frame2/submit3/cb2") == Strings{"lighting", "lighting"});
}

TEST_CASE("every call of a command buffer is a leaf, in order, with its arguments") {
  Scene scene;
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  scene.dispatch({kAccumulateShader, {storage(totals)}, {1}}).fill(totals, 77, 8, 12);

  Trace trace = scene.captureAndOpen();
  Strings leaves;
  for (const protocol::Node& node : trace.call<protocol::FindNodes>({.under = "submit1/cb1"}).nodes)
    if (!node.hasChildren) leaves.push_back(node.path);
  Strings calls = callsOf(trace, leaves);
  std::erase_if(calls, [](const std::string& name) { return !name.starts_with("vkCmd"); });
  CHECK(calls == Strings{"vkCmdPipelineBarrier", "vkCmdBindPipeline", "vkCmdBindDescriptorSets", "vkCmdPushConstants",
                         "vkCmdDispatch", "vkCmdPipelineBarrier", "vkCmdFillBuffer", "vkCmdPipelineBarrier"});

  const auto fill = trace.call<protocol::GetNode>({.node = trace.paths(NodeKind::Transfer).at(0)});
  CHECK(fill.node.label.find("FillBuffer") != std::string::npos);
  const std::string arguments = fill.call.value().arguments.text;
  CAPTURE(arguments);
  for (const char* argument : {R"("dstBuffer":"totals")", R"("dstOffset":8)", R"("size":12)", R"("data":77)"})
    CHECK(arguments.find(argument) != std::string::npos);
}

TEST_CASE("a run of dispatches or of transfers is one pass, until a barrier, a label or the other kind") {
  Scene scene;
  const Buffer buffer = scene.buffer("buffer");
  VkCommandBuffer commands = scene.commandBuffer();
  const Pipeline idle = computePipeline(scene, "void main() {}", setLayout(scene, {}));
  const auto dispatch = [&](int count) {
    for (int index = 0; index < count; ++index) {
      idle.bind(commands);
      vkCmdDispatch(commands, 1, 1, 1);
    }
  };
  dispatch(3);
  scene.barrier();
  dispatch(1);
  scene.beginLabel("sort");
  dispatch(2);
  vkCmdFillBuffer(commands, buffer.handle, 0, 32, 1);
  vkCmdFillBuffer(commands, buffer.handle, 32, 32, 2);
  scene.endLabel();

  Trace trace = scene.captureAndOpen();
  Strings passes;
  for (const std::string& pass : trace.paths(NodeKind::Pass))
    passes.push_back(text("{} dispatches, {} transfers", trace.find(NodeKind::Dispatch, pass).size(),
                          trace.find(NodeKind::Transfer, pass).size()));
  CHECK(passes == Strings{"3 dispatches, 0 transfers", "1 dispatches, 0 transfers", "2 dispatches, 0 transfers",
                          "0 dispatches, 2 transfers"});
  CHECK(trace.labels(NodeKind::Pass, trace.pathOf(NodeKind::Group, "sort")) == Strings{"sort", "sort"});
}

TEST_CASE("a label that spans command buffers and submits is one group") {
  Scene scene;
  const Buffer buffer = scene.buffer("buffer");
  scene.fill(buffer, 1).beginLabel("outer").fill(buffer, 2).beginLabel("inner").fill(buffer, 3);
  scene.nextCommandBuffer().fill(buffer, 4).endLabel().fill(buffer, 5);
  scene.submit();
  scene.fill(buffer, 6).endLabel().fill(buffer, 7);

  Trace trace = scene.captureAndOpen();
  REQUIRE(trace.labels(NodeKind::Group) == Strings{"outer", "inner"});
  const Strings fills = trace.paths(NodeKind::Transfer);
  REQUIRE(fills.size() == 7);
  const std::string outer = trace.pathOf(NodeKind::Group, "outer");
  const std::string inner = trace.pathOf(NodeKind::Group, "inner");
  CHECK(trace.paths(NodeKind::Transfer, outer) == Strings(fills.begin() + 1, fills.end() - 1));
  CHECK(trace.paths(NodeKind::Transfer, inner) == Strings{fills[2], fills[3]});
  CHECK(trace.words("buffer", {.at = inner}) == Words(16, 4));
  CHECK(trace.words("buffer", {.at = outer}) == Words(16, 6));

  Strings parts;
  for (std::optional<std::string> part = outer; part;
       part = trace.call<protocol::GetNode>({.node = *part}).node.continuation)
    parts.push_back(*part);
  CHECK(parts == Strings{"submit1/cb1/group1", "submit1/cb2/group1", "submit2/cb1/group1"});
  trace.checkReplay();
}

TEST_CASE("labels that were open when the capture began, or are open when it ends, still name their passes") {
  Scene scene({.submits = "2"});
  const Buffer buffer = scene.buffer("buffer");
  scene.beginQueueLabel("on the queue");
  scene.beginLabel("from before").fill(buffer, 1);
  scene.submit();
  // Mesa 22 crashes on a label that begins in a command buffer which has ended an earlier one's.
  scene.fill(buffer, 2).endLabel().nextCommandBuffer().beginLabel("until after").fill(buffer, 3);
  scene.submit();
  scene.endLabel();
  scene.submit();
  scene.endQueueLabel();

  Trace trace = scene.captureAndOpen();
  CHECK(trace.labels(NodeKind::Pass, trace.pathOf(NodeKind::Group, "on the queue")) ==
        Strings{"from before", "until after"});
  trace.checkReplay();
}

TEST_CASE("secondaries stay nested in the pass that executes them, with their labels") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const std::string label = "a/b \"naïve\" <label>";
  scene.pass("main", PassStyle::RenderPass)
      .clear(target)
      .store(target)
      .inSecondaries()
      .drawTriangle()
      .drawTriangle()
      .then([&](Commands& commands) { commands.beginLabel(label).insertLabel("marker").endLabel(); });

  Trace trace = scene.captureAndOpen();
  const std::string pass = trace.pathOf(NodeKind::Pass, "main");
  CHECK(outline(trace, pass) == Strings{pass + "/cb1", pass + "/cb1/draw1", pass + "/cb2", pass + "/cb2/draw1",
                                        pass + "/cb3", pass + "/cb3/group1"});
  CHECK(trace.labels(NodeKind::Group, pass) == Strings{label});
}

}  // namespace
}  // namespace vkscope::scenes
