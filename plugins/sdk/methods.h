// The registry in which a plugin gives a typed handler for each of its methods.
#pragma once

#include <map>

#include "plugins/sdk/context.h"
#include "replay/base/error.h"

namespace vkscope::plugins {

// Filled before the first request, and only read after that. Handlers run on several threads at once, and report a
// failure with `fail`.
class Methods {
 public:
  struct Entry {
    std::any typed;  // The Handler of the method's tag.
    std::function<protocol::Outcome<protocol::Json>(Context&, const protocol::Json& params)> json;
  };

  // `Result handler(Context&, const Params&)`
  template <class Method>
  void add(const Handler<Method>& handler) {
    const auto json = [handler](Context& context, const protocol::Json& params) -> protocol::Outcome<protocol::Json> {
      const auto decoded = protocol::decode<typename Method::Params>(params);
      if (!decoded) return decoded.fault();
      return protocol::encode(handler(context, decoded.value()));
    };
    insert(Method::name, {handler, json});
  }

  // For a quick question about the trace that the parameters name.
  template <class Method>
  void add(typename Method::Result (*handler)(Session&, const typename Method::Params&)) {
    add<Method>([handler](Context& context, const typename Method::Params& params) {
      return handler(context.session(params.trace), params);
    });
  }

  // Null when there is none.
  const Entry* find(std::string_view name) const;
  std::vector<std::string_view> names() const;

 private:
  void insert(std::string_view name, Entry entry);

  std::map<std::string, Entry, std::less<>> entries_;
};

// Whether the item at `index` of a whole list is inside the page that a request's `offset` and `limit` ask for.
template <class Params>
bool onPage(const Params& params, uint64_t index) {
  return index >= params.offset && (!params.limit || index - params.offset < *params.limit);
}

}  // namespace vkscope::plugins
