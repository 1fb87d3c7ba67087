// Pipeline statistics, and what a driver reports through the test layer, with the validation layer above it.

#include <algorithm>

#include "protocol/parts/pipeline_statistics.h"
#include "protocol/parts/profiling.h"
#include "tests/scenes/old_driver.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::CounterRows;
using protocol::NodeKind;
using Values = std::vector<double>;

constexpr double kNone = -1;
constexpr double kWorkgroupCycles = 4294967296.0;
const test::Environment kReports{{"VKSCOPE_TEST_REPORTS", "counters,executables"}};
// Only the last family has counters.
const test::Environment kOtherFamilies{{"VKSCOPE_TEST_REPORTS", "counters"},
                                       {"VKSCOPE_TEST_QUEUES", "transfer,compute,graphics"}};

constexpr const char* kVertexShader = R"(
  void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1); })";
constexpr const char* kFragmentShader = R"(
  layout(location = 0) out vec4 color;
  void main() { color = vec4(1); })";

Values columnOf(const protocol::CounterTable& table, const std::string& name) {
  const size_t column =
      std::ranges::find(table.columns, "vendor:" + name, &protocol::CounterColumn::id) - table.columns.begin();
  REQUIRE_MESSAGE(column < table.columns.size(), name);
  Values values;
  for (const protocol::CounterRow& row : table.rows) values.push_back(row.cells.at(column).value.value_or(kNone));
  return values;
}

protocol::CounterTable vendorTable(Trace& trace, CounterRows rows) {
  return trace.call<protocol::ListCounters>({.rows = rows, .set = protocol::CounterSet::Vendor});
}

// Two draws of 6 and 3 vertices, then dispatches of 1 and 6 workgroups, each in a pass of its own.
void drawAndDispatch(Scene& scene, PassStyle style = PassStyle::Dynamic) {
  const Image target = scene.colorImage("target");
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  const Buffer sums = scene.bufferOf("sums", Words(16, 0));
  scene.pass("draws", style).clear(target).drawRect(kLeft, kRed).drawTriangle().store(target);
  scene.dispatch({kAccumulateShader, {storage(totals)}, {5}});
  scene.submit();
  scene.dispatch({kAddShader, {storage(totals), storage(sums)}, {2}, {1, 2, 3}});
}

TEST_CASE("a driver's counters are listed, and measured for passes and as far as their scopes allow for commands") {
  SKIP_ON_MESA_22("crashes at a query after a push to graphics stages with no graphics pipeline bound");
  PassStyle style = PassStyle::Dynamic;
  SUBCASE("dynamic rendering") {}
  SUBCASE("a render pass object") { style = PassStyle::RenderPass; }
  Scene scene;
  drawAndDispatch(scene, style);
  Trace trace(scene.capture(), {}, kOtherFamilies);

  Strings listed;
  for (const protocol::VendorCounterInfo& each : trace.call<protocol::ListVendorCounters>().counters)
    listed.push_back(text("{} {} {} {}{}{}", each.name, protocol::nameOf(each.unit), each.storage,
                          protocol::nameOf(each.scope), each.slowsWork ? " slows" : "",
                          each.affectedByOtherWork ? " affected" : ""));
  CHECK(listed == Strings{"Vertices count uint64 command", "Workgroups count uint32 command",
                          "Cycles cycles int64 command affected", "Busy percentage float32 command slows",
                          "Tile bytes bytes float64 renderPass", "Jobs count int32 commandBuffer"});

  const protocol::CounterTable passes = vendorTable(trace, CounterRows::Passes);
  CHECK(columnOf(passes, "Vertices") == Values{9, 0, 0});
  CHECK(columnOf(passes, "Workgroups") == Values{0, 1, 6});
  CHECK(columnOf(passes, "Cycles") == Values{27, kWorkgroupCycles, 6 * kWorkgroupCycles});
  CHECK(columnOf(passes, "Busy") == Values{25, 12.5, 12.5});
  CHECK(columnOf(passes, "Tile bytes") == Values{4 * kSide * kSide, 0, 0});
  CHECK(columnOf(passes, "Jobs") == Values{2, 1, 1});

  const protocol::CounterTable commands = vendorTable(trace, CounterRows::Commands);
  CHECK(columnOf(commands, "Vertices") == Values{6, 3, 0, 0});
  CHECK(columnOf(commands, "Cycles") == Values{18, 9, kWorkgroupCycles, 6 * kWorkgroupCycles});
  CHECK(columnOf(commands, "Tile bytes") == Values{kNone, kNone, 0, 0});
  CHECK(columnOf(commands, "Jobs") == Values{kNone, kNone, 1, 1});
  CHECK(trace.call<protocol::ExportCounters>({.set = protocol::CounterSet::Vendor}).text.find("25769803776") !=
        std::string::npos);

  // However many counter passes there were, the work has been done once. This also reads the validation log.
  CHECK(trace.words("sums") == Words(16, 7));
}

TEST_CASE("a pass under a query of the program's lacks only the counters that need a command buffer to themselves") {
  Scene scene;
  const Image target = scene.colorImage("target");
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_OCCLUSION, 1);
  vkCmdResetQueryPool(scene.commandBuffer(), pool, 0, 1);
  vkCmdBeginQuery(scene.commandBuffer(), pool, 0, 0);
  scene.pass("queried").clear(target).drawTriangle().store(target);
  vkCmdEndQuery(scene.commandBuffer(), pool, 0);
  scene.pass("free").load(target).drawRect({}, kRed).store(target);
  Trace trace(scene.capture(), {}, kReports);

  const protocol::CounterTable passes = vendorTable(trace, CounterRows::Passes);
  CHECK(columnOf(passes, "Vertices") == Values{3, 6});
  CHECK(columnOf(passes, "Jobs") == Values{kNone, 1});
  CHECK(trace.words("target") == painted(kRed, {}));
}

TEST_CASE("a draw to several views takes a query for each, and gives their sum") {
  SKIP_ON_MESA_22("gives no picture for the second view here");
  Scene scene({.features = [](Features& features) { features.vulkan11.multiview = VK_TRUE; }});
  const Image target = scene.colorImage("target", {.layers = 2});
  const VkPipelineRenderingCreateInfo formats{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, 0b11, 1,
                                              &target.format};
  const Pipeline pipeline =
      graphicsPipeline(scene, kVertexShader, kFragmentShader, setLayoutFor(scene, {}), {.colors = {target.format}},
                       [&](GraphicsState& state) { state.info.pNext = &formats; });
  scene.barrier({{target, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL}});
  const VkRenderingAttachmentInfo color{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                        .imageView = target.view,
                                        .imageLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  const VkRect2D area{{0, 0}, {kSide, kSide}};
  const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, area, 1, 0b11, 1, &color};
  const VkViewport viewport{0, 0, kSide, kSide, 0, 1};
  VkCommandBuffer commands = scene.commandBuffer();
  vkCmdBeginRendering(commands, &info);
  pipeline.bind(commands);
  vkCmdSetViewport(commands, 0, 1, &viewport);
  vkCmdSetScissor(commands, 0, 1, &area);
  vkCmdDraw(commands, 3, 1, 0, 0);
  vkCmdDraw(commands, 3, 5, 0, 0);
  vkCmdEndRendering(commands);
  Trace trace(scene.capture(), {}, kReports);

  CHECK(columnOf(vendorTable(trace, CounterRows::Commands), "Vertices") == Values{2 * 3, 2 * 15});
  CHECK(trace.words("target", {.layer = 1}) == painted(kWhite, {}));
}

TEST_CASE("what a driver does not report is unavailable, with the reason") {
  SKIP_ON_MESA_22("crashes at a query after a push to graphics stages with no graphics pipeline bound");
  Scene scene;
  drawAndDispatch(scene);
  const std::string path = scene.capture();
  const auto explains = [](Trace& trace, const char* words) {
    return std::ranges::any_of(vendorTable(trace, CounterRows::Passes).notes,
                               [&](const std::string& note) { return note.find(words) != std::string::npos; });
  };

  Trace plain(path);
  CHECK(
      plain.call<protocol::ListVendorCounters>().unavailable.value_or("").ends_with("lacks VK_KHR_performance_query."));
  CHECK(explains(plain, "lacks VK_KHR_performance_query"));
  const auto compiled = plain.call<protocol::ListExecutables>({.node = plain.paths(NodeKind::Draw)[0]});
  CHECK(compiled.executables.empty());
  CHECK(compiled.unavailable.value_or("").ends_with("lacks VK_KHR_pipeline_executable_properties."));
  CHECK(plain.refusal<protocol::ListExecutables>({.node = "submit1"}).find("not a pipeline") != std::string::npos);

  Trace locked(path, {}, test::Environment{{"VKSCOPE_TEST_REPORTS", "locked"}});
  CHECK(explains(locked, "profiling lock"));
  CHECK(locked.words("sums") == Words(16, 7));
}

void checkExecutable(const protocol::Executable& executable, const std::string& shader, const Words& code) {
  const auto registers = static_cast<int64_t>(code.size() / 16);
  CHECK(executable.shaders == Strings{shader});
  Strings statistics;
  for (const protocol::ExecutableStatistic& each : executable.statistics)
    statistics.push_back(text("{} {}", each.name, each.text));
  CHECK(statistics == Strings{text("Registers {}", registers), text("Spare registers {}", 16 - registers),
                              text("Spills {}", registers > 16), text("Pressure {}", double(registers) / 16)});
  CHECK(executable.statistics.at(1).value == double(16 - registers));

  std::string assembly;
  for (const uint32_t word : code) assembly += text(".word 0x{:08x}\n", word);
  REQUIRE(executable.representations.size() == 2);
  CHECK(executable.representations[0].text == assembly);
  CHECK(wordsOf(executable.representations[1].data.value_or(protocol::Binary()).bytes) == code);
}

#ifdef VK_KHR_maintenance5
// The fragment shader is in one library, and all the rest in another.
VkPipeline linkHalves(Scene& scene, VkGraphicsPipelineCreateInfo whole, const void* chain) {
  const auto make = [&](const VkGraphicsPipelineCreateInfo& info) {
    VkPipeline made = VK_NULL_HANDLE;
    require(vkCreateGraphicsPipelines(scene.device(), VK_NULL_HANDLE, 1, &info, nullptr, &made), "making a pipeline");
    return scene.own(made, vkDestroyPipeline);
  };
  VkGraphicsPipelineLibraryCreateInfoEXT part{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                              const_cast<void*>(whole.pNext),
                                              VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
                                                  VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT};
  whole.pNext = &part;
  whole.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
  whole.stageCount = 1;
  std::vector<VkPipeline> halves{make(whole)};
  part.flags = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
               VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
  ++whole.pStages;
  halves.push_back(make(whole));
  const VkPipelineLibraryCreateInfoKHR parts{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, chain, 2,
                                             halves.data()};
  return make({.sType = whole.sType, .pNext = &parts, .layout = whole.layout});
}

TEST_CASE("a pipeline that is linked from libraries, with the wider flags, gives each stage's compiled code") {
  const std::vector<const char*> extensions{VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
                                            VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME,
                                            VK_KHR_MAINTENANCE_5_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceMaintenance5FeaturesKHR wider{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES_KHR, nullptr,
                                                VK_TRUE};
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, &wider, VK_TRUE};
  Scene scene(
      {.extensions = extensions, .features = [&](Features& features) { features.vulkan13.pNext = &libraries; }});
  const Image target = scene.colorImage("target");
  VkPipeline linked = VK_NULL_HANDLE;
  const auto link = [&](GraphicsState& state) {
    const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                    .attachmentCount = 1,
                                                    .pAttachments = state.blend.data()};
    const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0,
                                                   countOf(state.dynamic), state.dynamic.data()};
    const VkPipelineCreateFlags2CreateInfoKHR flags{VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR, nullptr,
                                                    VK_PIPELINE_CREATE_2_DISABLE_OPTIMIZATION_BIT_KHR};
    VkGraphicsPipelineCreateInfo whole = state.info;
    whole.pColorBlendState = &blend;
    whole.pDynamicState = &dynamic;
    linked = linkHalves(scene, whole, &flags);
  };
  Pipeline pipeline = graphicsPipeline(scene, kVertexShader, kFragmentShader, setLayoutFor(scene, {}),
                                       {.colors = {target.format}}, link);
  pipeline.handle = linked;
  scene.pass().clear(target).store(target).then([&](Commands& commands) {
    pipeline.bind(commands.commandBuffer());
    vkCmdDraw(commands.commandBuffer(), 3, 1, 0, 0);
  });
  Trace trace(scene.capture(), {}, kReports);

  const std::string draw = trace.paths(NodeKind::Draw).at(0);
  const std::string path = trace.call<protocol::GetPipelineStatistics>({.node = draw, .measure = false}).path;
  const auto executables = trace.call<protocol::ListExecutables>({.node = draw}).executables;
  REQUIRE(executables.size() == 2);
  checkExecutable(executables[0], path + "/shader1", compileGlsl(VK_SHADER_STAGE_VERTEX_BIT, kVertexShader));
  checkExecutable(executables[1], path + "/shader2", compileGlsl(VK_SHADER_STAGE_FRAGMENT_BIT, kFragmentShader));
  CHECK(executables[1].subgroupSize == 64U);
  CHECK(trace.words("target") == painted(kWhite, {}));
}
#else
TEST_CASE("VK_KHR_maintenance5") { SKIP_TEST("this build's Vulkan headers lack VK_KHR_maintenance5"); }
#endif

TEST_CASE("a pipeline's instructions and commands are counted with no device, and measured with one") {
  SKIP_ON_MESA_22("crashes at a query after a push to graphics stages with no graphics pipeline bound");
  const std::string shader = R"(
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Totals { uint totals[]; };
    layout(push_constant) uniform Constants { uint rounds; };
    void add() { atomicAdd(totals[0], 1); atomicAdd(totals[1], 2); }
    void main() {
      for (uint i = 0; i < rounds; ++i) add();
      totals[2] = uint(sqrt(float(rounds)));
    })";
  Scene scene;
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  scene.dispatch({shader, {storage(totals)}, {4}}).dispatch({shader, {storage(totals)}, {9}, {2, 1, 1}});
  const std::string path = scene.capture();
  const auto kindOf = [](const protocol::PipelineStatistics& statistics, const std::string& name) {
    const auto& kinds = statistics.stages.at(0).kinds;
    return kinds.at(std::ranges::find(kinds, name, &protocol::KindStatistics::name) - kinds.begin());
  };

  Trace bare(path, {}, test::Environment{{"VK_DRIVER_FILES", "/nonexistent/driver.json"}});
  const Strings dispatches = bare.paths(NodeKind::Dispatch);
  const auto known = bare.call<protocol::GetPipelineStatistics>({.node = dispatches.at(1), .measure = false});
  CHECK(known.commands == 2);
  CHECK(kindOf(known, "atomic").instructions == 2);
  CHECK(kindOf(known, "special").instructions == 1);
  CHECK_FALSE(kindOf(known, "atomic").executed);
  const auto page = bare.call<protocol::ListPipelineCommands>({.node = known.path, .measure = false, .offset = 1});
  CHECK(page.total == 2);
  REQUIRE(page.rows.size() == 1);
  CHECK(page.rows[0].path == dispatches[1]);
  CHECK_FALSE(page.rows[0].timeNs);

  Trace trace(path, {}, kReports);
  const auto measured = trace.call<protocol::GetPipelineStatistics>({.node = known.stages.at(0).path});
  CHECK(kindOf(measured, "atomic").executed == 2U * ((16 * 4) + (32 * 9)));
  CHECK(kindOf(measured, "special").executed == 48U);
  CHECK(measured.stages[0].invocations == 48U);
  CHECK(measured.stages[0].share.value_or(0) == doctest::Approx(1));
  CHECK(measured.stages[0].timeNs.value_or(0) > 0);

  const auto timed =
      trace.call<protocol::ListPipelineCommands>({.node = known.path, .sortBy = protocol::TimeOrder::Time});
  REQUIRE(timed.rows.size() == 2);
  CHECK(timed.rows[0].timeNs.value_or(0) >= timed.rows[1].timeNs.value_or(UINT64_MAX));
  CHECK(timed.rows[0].share.value_or(0) + timed.rows[1].share.value_or(0) == doctest::Approx(1));

  const auto executables = trace.call<protocol::ListExecutables>({.node = known.path}).executables;
  REQUIRE(executables.size() == 1);
  checkExecutable(executables[0], known.stages[0].path, compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, shader));
  CHECK(trace.words("totals").at(0) == (16 * 4) + (32 * 9));
}

}  // namespace
}  // namespace vkscope::scenes
