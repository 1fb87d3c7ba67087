#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "graph/paths.h"
#include "graph/repetition.h"

namespace vkscope::graph {
namespace {

constexpr Vertex kVertices = 9;

std::vector<Arc> randomArcs(std::mt19937& random) {
  std::vector<Arc> arcs;
  for (Vertex to = 0; to < kVertices; ++to)
    for (Vertex from = 0; from < to; ++from)
      if (random() % 3 == 0) arcs.push_back({from, to});
  return arcs;
}

std::vector<std::vector<Vertex>> everyPath(const std::vector<Arc>& arcs) {
  std::vector<std::vector<Vertex>> paths(kVertices);
  for (Vertex vertex = 0; vertex < kVertices; ++vertex) paths[vertex] = {vertex};
  for (size_t index = 0; index < paths.size(); ++index) {
    for (const Arc& arc : arcs) {
      if (arc.from != paths[index].back()) continue;
      std::vector<Vertex> longer = paths[index];
      longer.push_back(arc.to);
      paths.push_back(longer);
    }
  }
  return paths;
}

TEST_CASE("reach, reduction and the heaviest path agree with a list of every path") {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::vector<Arc> arcs = randomArcs(random);
    const auto paths = everyPath(arcs);
    const auto joined = [&](Vertex from, Vertex to, size_t least) {
      return std::ranges::any_of(
          paths, [&](const auto& path) { return path.front() == from && path.back() == to && path.size() >= least; });
    };

    const std::vector<Vertex> seeds{seed % kVertices, 4};
    const auto after = reachable(kVertices, arcs, seeds, Direction::Forwards);
    const auto before = reachable(kVertices, arcs, seeds, Direction::Backwards);
    for (Vertex vertex = 0; vertex < kVertices; ++vertex) {
      CHECK(after[vertex] == (joined(seeds[0], vertex, 1) || joined(seeds[1], vertex, 1)));
      CHECK(before[vertex] == (joined(vertex, seeds[0], 1) || joined(vertex, seeds[1], 1)));
    }

    const auto needless = implied(kVertices, arcs);
    for (size_t index = 0; index < arcs.size(); ++index)
      CHECK(needless[index] == joined(arcs[index].from, arcs[index].to, 3));

    std::vector<double> weights(kVertices);
    for (double& weight : weights) weight = static_cast<double>(1 + (random() % 50));
    const auto weigh = [&](const std::vector<Vertex>& path) {
      double total = 0;
      for (const Vertex vertex : path) total += weights[vertex];
      return total;
    };
    const std::vector<Vertex> heaviest = heaviestPath(weights, arcs);
    CHECK(std::ranges::count(paths, heaviest) == 1);
    CHECK(weigh(heaviest) == weigh(std::ranges::max(paths, {}, weigh)));
  }
}

TEST_CASE("with no weights there is no heaviest path, and an arc that leads back makes none") {
  CHECK(heaviestPath({}, {}).empty());
  const std::vector<Arc> cycle{{0, 1}, {1, 0}};
  CHECK(heaviestPath(std::vector<double>{0, 0}, cycle).empty());
  CHECK(heaviestPath(std::vector<double>{1, 2}, cycle) == std::vector<Vertex>{0, 1});
  CHECK(implied(2, cycle) == std::vector{false, false});
}

TEST_CASE("repetitions are found by their shortest period, and the longest wins") {
  const auto find = [](std::string_view letters) {
    return findRepetitions(std::vector<uint64_t>(letters.begin(), letters.end()));
  };
  using Found = std::vector<Repetition>;
  CHECK(find("").empty());
  CHECK(find("abcdab").empty());
  CHECK(find("aaaa") == Found{{0, 1, 4}});
  CHECK(find("xaabaabaabay") == Found{{1, 3, 3}});
  CHECK(find("ababxcdecde") == Found{{0, 2, 2}, {5, 3, 2}});
}

}  // namespace
}  // namespace vkscope::graph
