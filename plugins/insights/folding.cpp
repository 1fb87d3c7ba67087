#include "plugins/insights/folding.h"

#include <algorithm>
#include <cctype>

#include "replay/model/enclosing.h"
#include "replay/trace/hash.h"

namespace vkscope::plugins::insights {
namespace {

// Programs put the frame's number, or an object's address, in names: "Frame 212", "staging 0x7f3a10".
std::string withoutCounters(std::string_view name) {
  std::string kept;
  std::string word;  // The last run of letters in lower case, while only separators have followed it.
  for (size_t at = 0; at < name.size();) {
    const auto letter = static_cast<unsigned char>(name[at]);
    // "1920x1080" holds no address.
    if (name.substr(at).starts_with("0x") && !(at && std::isdigit(static_cast<uint8_t>(name[at - 1])))) {
      at = name.find_first_not_of("0123456789abcdefABCDEF", at + 2);
    } else if (std::isdigit(letter) && word.ends_with("frame")) {
      at = name.find_first_not_of("0123456789", at);
      word.clear();
    } else {
      if (std::isdigit(letter) || (std::isalpha(letter) && at && !std::isalpha(static_cast<uint8_t>(name[at - 1]))))
        word.clear();
      if (std::isalpha(letter)) word += static_cast<char>(std::tolower(letter));
      kept += name[at++];
    }
  }
  return kept;
}

// The words that findings are compared by. Changing them changes fingerprints, which users keep in baselines.
class Likeness {
 public:
  explicit Likeness(const Model& model) : model_(model) {}

  std::string of(const Finding& finding, const Rule& rule) {
    std::string words(rule.id);
    const auto add = [&](std::string_view word) { words.append(1, '\0').append(word); };
    add(finding.key);
    add(std::to_string(static_cast<int>(finding.severity.value_or(rule.severity))));
    add(finding.candidate ? "candidate" : "");
    if (finding.fold == Fold::SameKey) return words;

    add(ofObject(finding.resource));
    // The folder depends on where the program was built.
    add(std::string_view(finding.file).substr(finding.file.find_last_of("/\\") + 1));
    add(std::to_string(finding.line));
    if (finding.fold == Fold::LikeResources) return words;

    const model::Node& node = model_.tree()[finding.node];
    add(node.isLeaf() ? std::string_view(api::nameOf(node.call)) : model::nameOf(node.kind));
    add(labelAround(finding.node));
    // Several passes may draw groups of the same label.
    const NodeIndex pass = enclosing(model_.tree(), finding.node, model::NodeKind::Pass);
    if (pass != kRoot && labelAround(pass) != labelAround(finding.node)) add(labelAround(pass));
    return words;
  }

 private:
  const std::string& labelAround(NodeIndex node) {
    const model::Tree& tree = model_.tree();
    node = model::enclosing(tree, node, model::NodeKind::Group);
    const auto [known, added] = labels_.try_emplace(node);
    if (added) known->second = withoutCounters(tree.label(node));
    return known->second;
  }

  const std::string& ofObject(Id id) {
    const auto [known, added] = objects_.try_emplace(id);
    if (added && id) known->second = describe(id);
    return known->second;
  }

  std::string describe(Id id) const {
    const model::Resource* resource = model_.findResource(id);
    if (resource && resource->swapchain) return "swapchain";
    if (const std::string name = model_.debugName(id); !name.empty()) return "named " + withoutCounters(name);
    if (resource && resource->buffer) return text("buffer {} {}", resource->buffer->size, resource->buffer->usage);
    if (resource) {
      const VkImageCreateInfo& image = *resource->image;
      return text("image {} {} {} {} {} {} {} {}", static_cast<int>(image.format), image.extent.width,
                  image.extent.height, image.extent.depth, image.mipLevels, image.arrayLayers,
                  static_cast<int>(image.samples), image.usage);
    }
    const state::Object* object = model_.find(id);
    return text("object {}", object ? static_cast<int>(object->type) : 0);
  }

  const Model& model_;
  std::unordered_map<NodeIndex, std::string> labels_;
  std::unordered_map<Id, std::string> objects_;
};

void addUp(Insight& insight) {
  std::unordered_map<Id, uint64_t> held;
  for (const Finding& place : insight.places) {
    insight.count += place.count;
    insight.estimated |= place.estimated;
    insight.assumesRepeat |= place.assumesRepeat;
    insight.fixedPlaces += place.fix.empty() ? 0 : 1;
    if (insight.rule->category == Category::Memory && place.resource) {
      held[place.resource] = std::max(held[place.resource], place.savedBytes);
    } else {
      insight.savedBytes += place.savedBytes;
    }
  }
  for (const auto& [resource, bytes] : held) insight.savedBytes += bytes;
}

}  // namespace

std::vector<Insight> foldFindings(const Model& model, const Rule& rule, std::vector<Finding> findings) {
  std::vector<Finding*> ordered;
  ordered.reserve(findings.size());
  for (Finding& finding : findings) ordered.push_back(&finding);
  std::ranges::stable_sort(ordered, {}, &Finding::node);

  Likeness likeness(model);
  std::vector<Insight> insights;
  std::unordered_map<uint64_t, size_t> byFingerprint;
  for (Finding* finding : ordered) {
    const std::string words = likeness.of(*finding, rule);
    const uint64_t fingerprint = trace::checksumOf(vkscope::bytesOf(words.data(), words.size()));
    const auto [known, added] = byFingerprint.try_emplace(fingerprint, insights.size());
    if (added)
      insights.push_back({.rule = &rule,
                          .id = text("{:016x}", fingerprint),
                          .severity = finding->severity.value_or(rule.severity),
                          .candidate = finding->candidate});
    insights[known->second].places.push_back(std::move(*finding));
  }
  for (Insight& insight : insights) addUp(insight);
  return insights;
}

}  // namespace vkscope::plugins::insights
