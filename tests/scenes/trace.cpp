#include "tests/scenes/trace.h"

#include <algorithm>
#include <filesystem>
#include <random>

#include "replay/base/installation.h"
#include "replay/base/process.h"
#include "tests/scenes/instance.h"

namespace vkscope::scenes {
namespace {

constexpr const char* kLogName = "validation.log";

// A replay that stops early is made of other commands than a whole one, and the protocol has no way to validate it.
// Older validation layers take their settings only from a file.
test::Environment loggingValidation(const test::TemporaryFolder& folder) {
  const std::string settings = text(
      "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n"
      "khronos_validation.report_flags = error\n"
      "khronos_validation.log_filename = {}\n",
      folder / kLogName);
  writeWholeFile(folder / "vk_layer_settings.txt", bytesOf(settings.data(), settings.size()));
  return {{"VK_ADD_LAYER_PATH", installation::validationLayerFolder()},
          {"VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"},
          {"VK_LAYER_SETTINGS_PATH", folder.path()}};
}

test::Environment withTestLayer(test::Environment environment, const std::optional<test::Environment>& settings) {
  if (!settings) return environment;
  environment.insert(settings->begin(), settings->end());
  environment["VK_ADD_LAYER_PATH"] = text("{}:{}", environment["VK_ADD_LAYER_PATH"].value_or(""), testLayerFolder());
  environment["VK_INSTANCE_LAYERS"] = text("{}:{}", environment["VK_INSTANCE_LAYERS"].value_or(""), kTestLayerName);
  return environment;
}

Strings describe(const std::vector<protocol::Difference>& differences) {
  Strings lines;
  for (const protocol::Difference& difference : differences)
    lines.push_back(text("{} {} after {}: {}", difference.resource, difference.subresource.value_or(""),
                         difference.node.value_or(""), difference.detail));
  return lines;
}

}  // namespace

Outcome runVkscope(Strings arguments) {
  arguments.insert(arguments.begin(), test::builtProgram("vkscope"));
  return run(arguments);
}

Trace::Trace(std::string path, std::shared_ptr<const void> owner, const std::optional<test::Environment>& gpuLike)
    : path_(std::move(path)), owner_(std::move(owner)), backend_(withTestLayer(loggingValidation(folder_), gpuLike)) {
  call<protocol::OpenTrace>({.path = path_});
}

Trace::~Trace() {
  backend_.closeInput();
  const ExitStatus status = backend_.wait();
  CHECK_MESSAGE(status.code == 0, text("vkscope serve {}", status.describe()));
}

Bytes Trace::bytes(const std::string& resource, const Where& where) {
  const auto saved = call<protocol::SaveResource>({.resource = resource,
                                                   .at = where.at,
                                                   .file = folder_ / "contents.bin",
                                                   .mip = where.mip,
                                                   .layer = where.layer,
                                                   .aspect = where.aspect});
  const Bytes log = readFile(folder_ / kLogName);
  CHECK_MESSAGE(log.empty(), text("while replaying for {}: {}", resource, std::string(log.begin(), log.end())));
  return readFile(saved.file);
}

std::vector<protocol::Node> Trace::find(protocol::NodeKind kind, const std::optional<std::string>& under) {
  return call<protocol::FindNodes>({.kind = kind, .under = under}).nodes;
}

Strings Trace::paths(protocol::NodeKind kind, const std::optional<std::string>& under) {
  Strings paths;
  for (const protocol::Node& node : find(kind, under)) paths.push_back(node.path);
  return paths;
}

Strings Trace::labels(protocol::NodeKind kind, const std::optional<std::string>& under) {
  Strings labels;
  for (const protocol::Node& node : find(kind, under)) labels.push_back(node.label);
  return labels;
}

std::string Trace::pathOf(protocol::NodeKind kind, const std::string& label) {
  Strings paths;
  for (const protocol::Node& node : find(kind))
    if (node.label == label) paths.push_back(node.path);
  REQUIRE_MESSAGE(paths.size() == 1, text("looking for \"{}\" among ", label), labels(kind));
  return paths[0];
}

void Trace::checkSeeking(const Strings& resources) {
  std::vector<std::pair<protocol::SaveResourceParams, Bytes>> expected;
  for (const std::string& resource : resources) {
    const size_t before = expected.size();
    for (const protocol::Node& action : call<protocol::ListActions>().nodes) {
      protocol::SaveResourceParams params{.resource = resource, .at = action.path, .file = folder_ / "full.bin"};
      params.everything = true;
      if (const auto outcome = backend_.attempt<protocol::SaveResource>(params)) {
        expected.emplace_back(params, readFile(params.file));
      } else {
        CHECK_MESSAGE(outcome.fault().code == protocol::FaultCode::InvalidParams, outcome.fault().message);
      }
    }
    CHECK_MESSAGE(expected.size() > before, text("{} could be read nowhere", resource));
  }
  std::mt19937 random(expected.size());
  std::ranges::shuffle(expected, random);
  for (const auto& [params, contents] : expected)
    CHECK_MESSAGE(bytes(params.resource, {.at = params.at}) == contents,
                  text("{} at {}", params.resource, params.at.value_or("")));
}

protocol::Verification Trace::checkReplay() {
  const protocol::Summary whole = summary();
  CHECK_FALSE(whole.cutShort);
  CHECK(whole.notes == Strings());

  protocol::Verification result = call<protocol::VerifyReplay>({.validate = true});
  Strings errors;
  for (const protocol::ValidationMessage& message : result.validation.value())
    if (message.severity == protocol::Severity::Error) errors.push_back(message.message);
  CHECK(errors == Strings());
  CHECK(describe(result.mismatches) == Strings());
  CHECK(describe(result.unstable) == Strings());
  CHECK(result.unchecked == Strings());
  CHECK(result.bytesVerified > 0);
  CHECK(std::string(protocol::nameOf(result.verdict)) == "identical");
  return result;
}

Strings namesOf(const std::vector<protocol::Difference>& differences) {
  Strings names;
  for (const protocol::Difference& difference : differences) names.push_back(difference.resource);
  return names;
}

void checkSays(const std::string& message, const std::string& words) {
  CHECK_MESSAGE(message.find(words) != std::string::npos, text("looking for \"{}\" in: {}", words, message));
}

void keepFor(const char* variable, const Trace& trace) {
  if (const std::optional<std::string> copy = environmentVariable(variable))
    std::filesystem::copy_file(trace.path(), *copy, std::filesystem::copy_options::overwrite_existing);
}

}  // namespace vkscope::scenes
