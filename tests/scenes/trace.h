// A trace that is open in a real `vkscope serve`: the typed client, and the questions that most tests ask.
#pragma once

#include <memory>

#include "protocol/parts/navigator.h"
#include "protocol/parts/summary.h"
#include "replay/base/text.h"
#include "tests/backend/served.h"
#include "tests/scenes/contents.h"
#include "tests/scenes/program.h"
#include "tests/support/temporary_folder.h"

namespace vkscope::scenes {

using Strings = std::vector<std::string>;

// Which contents of a resource: as for `resource/save`.
struct Where {
  std::optional<std::string> at;
  std::optional<uint32_t> mip;
  std::optional<uint32_t> layer;
  std::optional<std::string> aspect;
};

// Runs the real program.
Outcome runVkscope(Strings arguments);

class Trace {
 public:
  // `owner` is kept for as long as this is, for the sake of the file. With `gpuLike`, the replay runs under the test
  // layer, with those settings.
  explicit Trace(std::string path, std::shared_ptr<const void> owner = {},
                 const std::optional<test::Environment>& gpuLike = {});
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  const std::string& path() const { return path_; }

  // Throws the message of a fault.
  template <class Method>
  typename Method::Result call(const typename Method::Params& params = {}) {
    return backend_.call<Method>(params);
  }
  // The message of a call that must fail.
  template <class Method>
  std::string refusal(const typename Method::Params& params) {
    const auto outcome = backend_.attempt<Method>(params);
    REQUIRE_FALSE(static_cast<bool>(outcome));
    return outcome.fault().message;
  }

  // Any validation error in the replay that gives them fails the test.
  Bytes bytes(const std::string& resource, const Where& where = {});
  Words words(const std::string& resource, const Where& where = {}) { return wordsOf(bytes(resource, where)); }

  protocol::Summary summary() { return call<protocol::GetSummary>(); }
  // In execution order.
  std::vector<protocol::Node> find(protocol::NodeKind kind, const std::optional<std::string>& under = {});
  Strings paths(protocol::NodeKind kind, const std::optional<std::string>& under = {});
  Strings labels(protocol::NodeKind kind, const std::optional<std::string>& under = {});
  // The path of the only node of this kind with this label.
  std::string pathOf(protocol::NodeKind kind, const std::string& label);

  // Checks that the trace lacks nothing, that it replays with no validation error, and that everything that it wrote
  // was compared and is identical.
  protocol::Verification checkReplay();
  // Checks that seeking to each draw, dispatch and transfer, in a shuffled order, gives these resources the bytes that
  // a full replay does. Moments outside a resource's life are left out.
  void checkSeeking(const Strings& resources);

 private:
  std::string path_;
  std::shared_ptr<const void> owner_;
  test::TemporaryFolder folder_;
  test::Served backend_;
};

// Of their resources.
Strings namesOf(const std::vector<protocol::Difference>& differences);

// Checks that the words are somewhere in the message.
void checkSays(const std::string& message, const std::string& words);

// Tests outside this program ask for a scene's trace by a variable that names a file.
void keepFor(const char* variable, const Trace& trace);

}  // namespace vkscope::scenes

template <>
struct doctest::StringMaker<vkscope::scenes::Strings> {
  static String convert(const vkscope::scenes::Strings& strings) {
    std::string list;
    for (const std::string& string : strings) list += vkscope::text("{}\"{}\"", list.empty() ? "" : ", ", string);
    return vkscope::text("[{}]", list).c_str();
  }
};
