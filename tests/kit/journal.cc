#include "tests/kit/journal.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "tests/kit/explorer/backstage.h"
#include "tests/kit/explorer/scheduler.h"
#include "tests/kit/explorer/transcript.h"
#include "tests/kit/report.h"
#include "tests/kit/verdict.h"

namespace rt::kit {
namespace {

constinit std::mutex journal_mutex;
constinit Journal unwatched_journal;
constinit Journal* current_journal = &unwatched_journal;
constinit Exercise current_exercise;

bool on_test_thread() { return gettid() == getpid(); }

}  // namespace

Journal& journal() { return *current_journal; }
void use_journal(Journal& shared) { current_journal = &shared; }
const Exercise& exercise() { return current_exercise; }

bool describe(const Exercise& exercise) {
  current_exercise = exercise;
  return true;
}

void begin_test(std::string_view name) {
  const std::lock_guard lock(journal_mutex);
  journal().test.assign(name);
  journal().step_count = 0;
  journal().scenarios = 0;
  ++journal().tests_begun;
  journal().patience = 1;
}

void begin_schedule(std::string_view ticket) {
  journal().ticket.assign(ticket);
  ++journal().tests_begun;
  explorer::clear_transcript();
}

void end_schedule() {
  journal().ticket.assign("");
  explorer::clear_transcript();
}

void allow_longer(int times) { journal().patience = times; }

void step(std::string_view what_happens) {
  if (explorer::this_thread())
    return explorer::tell(explorer::Topic::kStory, nullptr, what_happens);
  const std::lock_guard lock(journal_mutex);
  Journal& log = journal();
  if (log.step_count > 0) {
    Step& last = log.steps[Journal::slot(log.step_count - 1)];
    if (last.text.view() == what_happens) {
      ++last.times;
      return;
    }
  }
  Step& next = log.steps[Journal::slot(log.step_count++)];
  next.text.assign(what_happens);
  next.times = 1;
}

void fail(const Mistake& mistake, std::string_view detail) {
  const explorer::Unseen unseen;
  journal_mutex.lock();  // For good: the first mistake is the one reported.
  journal().finding.mistake = mistake;
  journal().finding.detail.assign(detail);
  journal().failed = true;
  if (journal().watched) std::_Exit(1);
  std::fputs(report(journal(), mistake, detail).c_str(), stderr);
  std::abort();  // Where a debugger stops.
}

void fail_by_symptom(const Mistake& symptom, std::string_view detail) {
  journal().by_symptom = true;
  fail(symptom, detail);
}

void remark(std::string_view could_do_better) {
  const explorer::Unseen unseen;
  expect(exercise().is_learners(), {"a contract not kept in full"}, could_do_better);
  static std::set<std::string> made;
  const std::lock_guard lock(journal_mutex);
  const auto [text, is_new] = made.emplace(could_do_better);
  if (is_new) std::printf("Remark: %s\n", text->c_str());
}

Suspect::Suspect(const Mistake& mistake, std::string_view detail) {
  if (!on_test_thread()) return;
  Finding& suspect = journal().suspects.at(journal().suspect_count);
  suspect.mistake = mistake;
  suspect.detail.assign(detail);
  ++journal().suspect_count;
}

Suspect::~Suspect() {
  if (on_test_thread()) --journal().suspect_count;
}

ExecutorUnderWay::ExecutorUnderWay() { ++journal().executors_under_way; }
ExecutorUnderWay::~ExecutorUnderWay() { --journal().executors_under_way; }

PollUnderWay::PollUnderWay() {
  if (on_test_thread()) ++journal().polls_under_way;
}

PollUnderWay::~PollUnderWay() {
  if (on_test_thread()) --journal().polls_under_way;
}

bool PollUnderWay::on_this_thread() { return on_test_thread() && journal().polls_under_way > 0; }

}  // namespace rt::kit
