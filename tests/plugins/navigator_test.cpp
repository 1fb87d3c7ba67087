#include "backend/host.h"
#include "protocol/parts/attachments.h"
#include "protocol/parts/position.h"
#include "tests/backend/examples.h"
#include "tests/scenes/scene.h"
#include "tests/support/skip.h"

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

Strings pathsOf(const protocol::NodeList& list) {
  Strings paths;
  for (const protocol::Node& node : list.nodes) paths.push_back(node.path);
  return paths;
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

TEST_CASE("a filter has words, phrases and exclusions, and forgives what is half typed") {
  Scene scene;
  const Image target = scene.colorImage("target");
  for (const char* name : {"near shadow", "shadow near", "shadow far", "sky-box"})
    scene.pass(name).clear(target).drawTriangle().then([](Commands& commands) { commands.insertLabel("mark"); });
  Trace trace = scene.captureAndOpen();
  const auto passes = [&](const char* filter, protocol::FilterMatch match = protocol::FilterMatch::All) {
    return labelsOf(trace.call<FindNodes>({.kind = NodeKind::Pass, .filter = filter, .match = match}));
  };
  CHECK(passes("  SHADOW\tnear ") == Strings{"near shadow", "shadow near"});
  CHECK(passes("\"shadow near\"") == Strings{"shadow near"});
  CHECK(passes("\"shadow n") == Strings{"shadow near"});
  CHECK(passes("shadow -\"near s\" -far") == Strings{"shadow near"});
  CHECK(passes("sky-box") == Strings{"sky-box"});
  CHECK(passes("\"-box\"") == Strings{"sky-box"});
  CHECK(passes("far sky").empty());
  CHECK(passes("far sky", protocol::FilterMatch::Any) == Strings{"shadow far", "sky-box"});
  CHECK(passes("near sky -box", protocol::FilterMatch::Any) == Strings{"near shadow", "shadow near"});
  CHECK(passes("-shadow", protocol::FilterMatch::Any) == Strings{"sky-box"});
  for (const char* empty : {"", " ", "-", "\"", "-\"", "\"\" - "}) CHECK(passes(empty).size() == 4);

  // A scope takes all that it holds with it, out of the tree or into it.
  const Strings draws = trace.paths(NodeKind::Draw);
  CHECK(pathsOf(trace.call<FindNodes>({.kind = NodeKind::Draw, .filter = "-near"})) == Strings{draws[2], draws[3]});
  const std::string sky = trace.pathOf(NodeKind::Pass, "sky-box");
  const Strings commands{"vkCmdDraw(3, 1, 0, 0)", "vkCmdInsertDebugUtilsLabelEXT(mark)"};
  CHECK(labelsOf(trace.call<ListChildren>({.node = sky, .onlyCommands = true})) == commands);
  CHECK(labelsOf(trace.call<ListChildren>({.node = sky, .filter = "sky", .onlyCommands = true})) == commands);
  CHECK(labelsOf(trace.call<ListChildren>({.node = sky, .filter = "mark"})) == Strings{commands[1]});
  CHECK(trace.call<ListChildren>({.node = sky, .filter = "far"}).total == 0);
  const std::string group = trace.pathOf(NodeKind::Group, "sky-box");
  CHECK_FALSE(trace.call<ListChildren>({.node = group, .filter = "-vkCmd"}).nodes.at(0).hasChildren);
}

TEST_CASE("any node has a place among the actions") {
  Scene scene;
  const Buffer buffer = scene.buffer("buffer");
  const Image target = scene.colorImage("target");
  scene.fill(buffer, 1).pass("main").clear(target).drawTriangle().drawTriangle();
  scene.endFrame();
  scene.dispatch({kAccumulateShader, {storage(buffer)}, {1}});
  scene.endFrame();
  Trace trace = scene.captureAndOpen();

  const Strings draws = trace.paths(NodeKind::Draw);
  const Strings actions{trace.paths(NodeKind::Transfer).at(0), draws.at(0), draws.at(1),
                        trace.paths(NodeKind::Dispatch).at(0)};
  CHECK(pathsOf(trace.call<protocol::ListActions>()) == actions);
  CHECK(pathsOf(trace.call<protocol::ListActions>({.offset = 2, .limit = 1})) == Strings{actions[2]});
  CHECK(trace.call<protocol::ListActions>({.offset = UINT64_MAX}).total == 4);

  const auto check = [&](const std::string& node, uint64_t index, uint64_t count, const Strings& around) {
    CAPTURE(node);
    const auto location = trace.call<protocol::LocateNode>({.node = node});
    CHECK(location.index == index);
    CHECK(location.count == count);
    CHECK(location.total == 4);
    CHECK(Strings{location.previous.value_or(protocol::Node{}).path, location.next.value_or(protocol::Node{}).path} ==
          around);
  };
  check(actions[0], 0, 1, {"", actions[1]});
  check(actions[2], 2, 1, {actions[1], actions[3]});
  check(actions[3], 3, 1, {actions[2], ""});
  check(trace.pathOf(NodeKind::Pass, "main"), 1, 2, {actions[0], actions[1]});
  check(trace.call<FindNodes>({.filter = "vkCmdEndRendering"}).nodes.at(0).path, 3, 0, {actions[2], actions[3]});
  check("frame1", 0, 3, {"", actions[0]});
  check(trace.paths(NodeKind::Pipeline).at(1), 3, 0, {actions[2], actions[3]});
}

TEST_CASE("grouped by pipeline, each has its shaders and then the work that uses it") {
  Scene scene;
  const Buffer buffer = scene.buffer("buffer");
  const Image target = scene.colorImage("target");
  const std::vector<Binding> bindings{storage(buffer)};
  scene.setName(VK_OBJECT_TYPE_PIPELINE,
                computePipeline(scene, kAccumulateShader, setLayoutFor(scene, bindings)).handle, "Accumulate");
  scene.fill(buffer, 0).pass("early").clear(target).drawTriangle().draw({.adjust = [](GraphicsState&) {}});
  scene.dispatch({kAccumulateShader, bindings, {1}});
  scene.submit();
  scene.pass("late").clear(target).drawTriangle();
  Trace trace = scene.captureAndOpen();
  const auto top = [&](const char* filter) {
    return pathsOf(trace.call<ListChildren>({.groupBy = protocol::Grouping::Pipeline, .filter = filter}));
  };

  const Strings pipelines = top("");
  const Strings draws = trace.paths(NodeKind::Draw);
  REQUIRE(pipelines.size() == 3);
  CHECK(trace.paths(NodeKind::Pipeline) == pipelines);
  const auto first = trace.call<ListChildren>({.node = pipelines[0]});
  CHECK(pathsOf(first) == Strings{pipelines[0] + "/shader1", pipelines[0] + "/shader2", draws[0], draws[2]});
  CHECK(first.nodes.at(0).shader.value().stage == "vertex");
  CHECK(first.nodes.at(1).shader.value().stage == "fragment");
  CHECK(first.nodes.at(1).shader.value().entryPoint == "main");
  CHECK(first.nodes.at(1).shader.value().module.value().starts_with("shaderModule"));
  CHECK(trace.paths(NodeKind::Draw, pipelines[1]) == Strings{draws[1]});
  CHECK(trace.paths(NodeKind::Dispatch, pipelines[2]) == trace.paths(NodeKind::Dispatch));
  CHECK(trace.paths(NodeKind::Pipeline, trace.pathOf(NodeKind::Pass, "late")) == Strings{pipelines[0]});
  CHECK(trace.paths(NodeKind::Shader).size() == 5);

  CHECK(trace.call<GetNode>({.node = pipelines[2]}).node.label == "Accumulate");
  CHECK(trace.call<GetNode>({.node = draws[2]}).pipeline.value().path == pipelines[0]);
  CHECK(trace.call<GetNode>({.node = pipelines[1] + "/shader2/"}).node.kind == NodeKind::Shader);
  CHECK(trace.call<protocol::ListAttachments>({.at = pipelines[0]}).total == 0);

  CHECK(top("accum") == Strings{pipelines[2]});
  CHECK(top("\"fragment shader\"") == Strings{pipelines[0], pipelines[1]});
  CHECK(top("late -accum") == Strings{pipelines[0]});
  CHECK(top("-early") == Strings{pipelines[0], pipelines[2]});
  CHECK(trace.refusal<GetNode>({.node = pipelines[0] + "/shader3"}).find("has 2 shaders") != std::string::npos);
  CHECK(trace.refusal<ListChildren>({.node = "pipeline0"}).find("no such pipeline") != std::string::npos);
}

TEST_CASE("a shader object takes a pipeline's place, and a pipeline takes it back") {
#ifdef VK_EXT_shader_object
  SKIP_WITHOUT(VK_EXT_SHADER_OBJECT_EXTENSION_NAME);
  VkPhysicalDeviceShaderObjectFeaturesEXT feature{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                                                  .shaderObject = VK_TRUE};
  Scene scene({.extensions = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME},
               .features = [&](Features& features) { features.vulkan13.pNext = &feature; }});
  const std::string source = "void main() {}";
  const Words& code = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, source);
  const VkShaderCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                   .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                   .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                   .codeSize = code.size() * sizeof(uint32_t),
                                   .pCode = code.data(),
                                   .pName = "main"};
  VkShaderEXT shader = VK_NULL_HANDLE;
  require(SCENE_FUNCTION(vkCreateShadersEXT)(scene.device(), 1, &info, nullptr, &shader), "vkCreateShadersEXT");
  scene.own(shader, SCENE_FUNCTION(vkDestroyShaderEXT));
  scene.setName(VK_OBJECT_TYPE_SHADER_EXT, shader, "idle.comp");
  const Pipeline pipeline = computePipeline(scene, source, setLayoutFor(scene, {}));
  scene.dispatch(pipeline, VK_NULL_HANDLE);
  SCENE_FUNCTION(vkCmdBindShadersEXT)(scene.commandBuffer(), 1, &info.stage, &shader);
  vkCmdDispatch(scene.commandBuffer(), 1, 1, 1);
  scene.dispatch(pipeline, VK_NULL_HANDLE);
  Trace trace = scene.captureAndOpen();

  const Strings pipelines = trace.paths(NodeKind::Pipeline);
  const Strings dispatches = trace.paths(NodeKind::Dispatch);
  REQUIRE(pipelines.size() == 2);
  CHECK(trace.paths(NodeKind::Dispatch, pipelines[0]) == Strings{dispatches.at(0), dispatches.at(2)});
  CHECK(trace.paths(NodeKind::Dispatch, pipelines[1]) == Strings{dispatches.at(1)});
  CHECK(trace.labels(NodeKind::Shader, pipelines[1]) == Strings{"Compute shader: idle.comp (main)"});
#else
  SKIP_TEST("these Vulkan headers lack VK_EXT_shader_object");
#endif
}

TEST_CASE("the position has a history, and every subscriber hears each move once") {
  backend::Host host;
  host.call<protocol::OpenTrace>({.path = test::computeTrace()}, {});
  const Strings nodes = pathsOf(host.call<protocol::ListActions>({}, {}));
  Strings heard;
  Strings heardBriefly;
  const auto subscription = host.subscribe([&](const std::string& event) { heard.push_back(event); });
  Strings moves;
  const auto check = [&](const protocol::Position& position, size_t node, bool back, bool forward, uint64_t revision) {
    CAPTURE(revision);
    CHECK(position.node.value().path == nodes.at(node));
    CHECK(position.canGoBack == back);
    CHECK(position.canGoForward == forward);
    CHECK(position.revision == revision);
    if (revision > moves.size()) moves.push_back(protocol::notification<protocol::PositionChanged>({position}));
  };
  const auto goTo = [&](size_t node, bool replace = false) {
    return host.call<protocol::GoTo>({.node = nodes.at(node), .replace = replace}, {});
  };

  CHECK_FALSE(host.call<protocol::GoBack>({}, {}).node.has_value());
  {
    const auto brief = host.subscribe([&](const std::string& event) { heardBriefly.push_back(event); });
    check(goTo(0, true), 0, false, false, 1);
  }
  check(goTo(1), 1, true, false, 2);
  check(goTo(1), 1, true, false, 2);
  check(host.call<protocol::GoForward>({}, {}), 1, true, false, 2);
  check(host.call<protocol::GoBack>({}, {}), 0, false, true, 3);
  check(host.call<protocol::GoForward>({}, {}), 1, true, false, 4);
  check(goTo(2, true), 2, true, false, 5);
  check(host.call<protocol::GoBack>({}, {}), 0, false, true, 6);
  CHECK_THROWS_AS(host.call<protocol::GoTo>({.node = "nonsense"}, {}), Error);
  check(host.call<protocol::GetPosition>({}, {}), 0, false, true, 6);
  check(goTo(1), 1, true, false, 7);
  check(goTo(0, true), 0, false, false, 8);
  CHECK(heard == moves);
  CHECK(heardBriefly == Strings{moves.at(0)});

  const std::string other = host.call<protocol::OpenTrace>({.path = test::computeTrace()}, {}).trace;
  CHECK_FALSE(host.call<protocol::GetPosition>({.trace = other}, {}).node.has_value());
  CHECK(host.call<protocol::ListTraces>({}, {}).traces.at(1).trace == other);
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
