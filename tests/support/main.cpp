#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>
#include <set>

#include "tests/support/skip.h"

namespace vkscope::test {
namespace {

constexpr int kSkippedStatus = 77;  // SKIP_RETURN_CODE in tests/CMakeLists.txt.

std::set<std::string>& skippedCases() {
  static std::set<std::string> names;
  return names;
}

// doctest has no skipping at run time, and tells only listeners how many cases it ran.
struct CaseCounter final : doctest::IReporter {
  static inline size_t cases = 0;

  explicit CaseCounter(const doctest::ContextOptions&) {}
  void test_case_start(const doctest::TestCaseData&) override { ++cases; }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats&) override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_end(const doctest::CurrentTestCaseStats&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
};

}  // namespace

void reportSkip(const std::string& reason) {
  const char* name = doctest::getContextOptions()->currentTest->m_name;
  skippedCases().insert(name);
  std::cout << "SKIPPED " << name << ": " << reason << "\n";
}

}  // namespace vkscope::test

int main(int argc, char** argv) {
  using namespace vkscope::test;
  doctest::registerReporter<CaseCounter>("case counter", 0, false);
  const int status = doctest::Context(argc, argv).run();
  const bool allSkipped = CaseCounter::cases > 0 && skippedCases().size() == CaseCounter::cases;
  return status == 0 && allSkipped ? kSkippedStatus : status;
}
