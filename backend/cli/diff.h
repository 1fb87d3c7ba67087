// The comparison of two open traces and its report, which `vkscope diff` and the terminal debugger share.
#pragma once

#include <functional>
#include <tuple>

#include "protocol/parts/compare.h"

namespace vkscope::cli {

struct DiffOptions {
  std::optional<std::string> other;
  std::optional<std::string> otherDevice;
  std::optional<std::string> difference;
  double tolerance = 0;
  bool noReplay = false;
  bool noTime = false;
  bool all = false;
};

// Some methods of a backend of any kind, which must outlive this.
template <class... Methods>
class Calls {
 public:
  template <class Backend>
  explicit Calls(Backend& backend) : calls_{callOn<Methods>(backend)...} {}

  template <class Method>
  typename Method::Result call(const typename Method::Params& params) const {
    return std::get<Call<Method>>(calls_)(params);
  }

 private:
  template <class Method>
  using Call = std::function<typename Method::Result(const typename Method::Params&)>;

  template <class Method, class Backend>
  static Call<Method> callOn(Backend& backend) {
    return [&backend](const typename Method::Params& params) { return backend.template call<Method>(params); };
  }

  std::tuple<Call<Methods>...> calls_;
};

using CompareCalls = Calls<protocol::CompareChanges, protocol::CompareShader, protocol::CompareResources,
                           protocol::CompareOutput, protocol::ComparePicture, protocol::CompareTimes>;

// `a` and `b` are the traces' ids.
protocol::ComparisonReport compareTraces(const CompareCalls& backend, const std::string& a, const std::string& b,
                                         const DiffOptions& wanted);
// On standard output, without its notes.
void printComparison(const protocol::ComparisonReport& report, const DiffOptions& wanted);

}  // namespace vkscope::cli
