// Reads debug labels, of VK_EXT_debug_utils and VK_EXT_debug_marker alike.
#pragma once

#include <optional>

#include "replay/api/record.h"
#include "replay/api/structures.h"

namespace vkscope::state {

struct Label {
  enum class Kind : uint8_t { Begin, End, Insert };

  Kind kind;
  bool onQueue;
  std::string_view name;
};

// Nothing for any other call.
inline std::optional<Label> labelOf(const api::Record& record) {
  using api::CallId;
  using Kind = Label::Kind;
  const auto label = [](Kind kind, bool onQueue, const auto& call) {
    return Label{kind, onQueue, api::textOf(call.pLabelInfo->pLabelName)};
  };
  const auto marker = [](Kind kind, const auto& call) {
    return Label{kind, false, api::textOf(call.pMarkerInfo->pMarkerName)};
  };
  switch (record.call) {
    case CallId::QueueBeginDebugUtilsLabelEXT:
      return label(Kind::Begin, true, record.as<api::QueueBeginDebugUtilsLabelEXT>());
    case CallId::QueueInsertDebugUtilsLabelEXT:
      return label(Kind::Insert, true, record.as<api::QueueInsertDebugUtilsLabelEXT>());
    case CallId::QueueEndDebugUtilsLabelEXT: return Label{Kind::End, true};
    case CallId::CmdBeginDebugUtilsLabelEXT:
      return label(Kind::Begin, false, record.as<api::CmdBeginDebugUtilsLabelEXT>());
    case CallId::CmdInsertDebugUtilsLabelEXT:
      return label(Kind::Insert, false, record.as<api::CmdInsertDebugUtilsLabelEXT>());
    case CallId::CmdDebugMarkerBeginEXT: return marker(Kind::Begin, record.as<api::CmdDebugMarkerBeginEXT>());
    case CallId::CmdDebugMarkerInsertEXT: return marker(Kind::Insert, record.as<api::CmdDebugMarkerInsertEXT>());
    case CallId::CmdEndDebugUtilsLabelEXT:
    case CallId::CmdDebugMarkerEndEXT: return Label{Kind::End, false};
    default: return std::nullopt;
  }
}

struct ObjectName {
  api::Id object;
  std::string_view name;
};

// Nothing for a call that names no object.
inline std::optional<ObjectName> objectNameOf(const api::Record& record) {
  if (const auto* call = record.get<api::SetDebugUtilsObjectNameEXT>())
    return ObjectName{call->pNameInfo->objectHandle, api::textOf(call->pNameInfo->pObjectName)};
  if (const auto* call = record.get<api::DebugMarkerSetObjectNameEXT>())
    return ObjectName{call->pNameInfo->object, api::textOf(call->pNameInfo->pObjectName)};
  return std::nullopt;
}

}  // namespace vkscope::state
