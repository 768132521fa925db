#include "step01_threads/interleave.h"

#include <array>
#include <atomic>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "step01_threads/job.h"
#include "tests/kit/check.h"
#include "tests/kit/explore.h"
#include "tests/kit/threads.h"

namespace rt::interleave_test {

using kit::explore;

constexpr kit::Mistake kOneAtATime{"jobs that wait their turn",
                                   "Start every thread before you join the first."};
constexpr kit::Mistake kLeftRunning{"a job left running",
                                    "Whoever starts a thread joins it, also when a job throws."};
constexpr kit::Mistake kSharedThread{"a job with no thread of its own",
                                     "Every job runs on a new thread, which runs nothing else."};
constexpr kit::Mistake kWrongException{"the wrong exception",
                                       "Rethrow what the earliest failed job in the list threw."};

/// Exceptions are told apart by their types, since TSan can't see who owns one last.
constexpr std::array kThrown{"an int", "a range_error", "a double"};

[[noreturn]] void throw_kind(std::size_t kind) {
  kit::step(std::string("a job throws ") + kThrown.at(kind));
  if (kind == 0) throw 7;
  if (kind == 1) throw std::range_error("boom");
  throw 0.5;
}

std::string thrown_by(const std::vector<Job>& jobs) {
  try {
    interleave(jobs);
  } catch (int) {
    return kThrown[0];
  } catch (const std::range_error&) {
    return kThrown[1];
  } catch (double) {
    return kThrown[2];
  } catch (...) {
    return "something that no job threw";
  }
  return "nothing";
}

TEST(Interleave, RunsAllTheJobsAtOnce) {
  const auto scenario = [] {
    std::atomic<int> started = 0;
    kit::Gate gate;
    const std::vector<Job> jobs(3, [&] {
      ++started;
      gate.wait();
    });
    kit::step("interleave gets 3 jobs, each of which waits until the check lets it end");
    const kit::Thread caller("interleave", [&] { interleave(jobs); });
    caller.expect_blocked(kLeftRunning, "interleave returned while its jobs were still running.");
    kit::expect_equal(started.load(), 3, "the number of jobs under way", kOneAtATime);
    kit::step("the jobs may end");
    gate.open();
    caller.expect_done(kit::kDeadlock, "Every job has ended, but interleave has not returned.");
  };
  explore(scenario, {.preemptions = 0});
}

// Only interleave orders a job's writes before the caller's reads, so TSan sees if it doesn't.
TEST(Interleave, RunsEachJobOnceOnAThreadOfItsOwn) {
  for (const std::size_t count : {1, 2, 3}) {
    const auto scenario = [count] {
      std::vector<int> runs(count);
      std::vector<Job> jobs;
      for (int& run : runs) {
        jobs.emplace_back([&run, caller = std::this_thread::get_id()] {
          thread_local int jobs_here = 0;
          kit::expect(std::this_thread::get_id() != caller, kSharedThread,
                      "A job ran on the caller's thread.");
          kit::expect(++jobs_here == 1, kSharedThread, "One thread ran a second job.");
          ++run;
        });
      }
      interleave(jobs);
      for (const int run : runs) kit::expect_equal(run, 1, "the number of times that one job ran");
    };
    explore(scenario, {.preemptions = count < 3 ? 2 : 1});
  }
}

TEST(Interleave, TakesAnEmptyList) {
  kit::expect_equal(thrown_by({}), "nothing", "what it throws");
}

TEST(Interleave, RethrowsTheEarliestInTheListNotInTime) {
  // For each job, whether it throws.
  for (const std::string plan : {"y", "yy", "yn", "ny", "nyy", "yny", "yyy"}) {
    const auto scenario = [&plan] {
      std::vector<int> runs(plan.size());
      std::vector<Job> jobs;
      for (std::size_t i = 0; i < plan.size(); ++i) {
        jobs.emplace_back([&, i] {
          kit::let_others_in();
          kit::step("jobs[" + std::to_string(i) + "] runs");
          ++runs[i];
          if (plan[i] == 'y') throw_kind(i);
        });
      }
      const std::string thrown = thrown_by(jobs);
      for (const int run : runs) kit::expect_equal(run, 1, "the number of times that one job ran");
      kit::expect_equal(thrown, kThrown.at(plan.find('y')), "what interleave throws",
                        kWrongException);
    };
    explore(scenario, {.preemptions = plan.size() < 3 ? 2 : 1});
  }
}

TEST(Interleave, WaitsForTheLastJobWhicheverItIs) {
  for (const bool others_throw : {false, true}) {
    for (std::size_t slow = 0; slow < 3; ++slow) {
      const auto scenario = [others_throw, slow] {
        kit::Gate gate;
        std::vector<Job> jobs(3, [others_throw] {
          if (others_throw) throw_kind(0);
        });
        jobs[slow] = [&] { gate.wait(); };
        kit::step("interleave gets 3 jobs, of which jobs[" + std::to_string(slow) + "] is slow");
        std::string thrown;
        const kit::Thread caller("interleave", [&] { thrown = thrown_by(jobs); });
        caller.expect_blocked(kLeftRunning, "interleave ended while a job was still running.");
        gate.open();
        caller.expect_done(kit::kDeadlock, "Every job has ended, but interleave has not.");
        kit::expect_equal(thrown, others_throw ? kThrown[0] : "nothing", "what interleave throws",
                          kWrongException);
      };
      explore(scenario, {.preemptions = 0});
    }
  }
}

TEST(Interleave, KeepsEachCallToItself) {
  const auto scenario = [] {
    const Job nested = [] {
      kit::expect_equal(thrown_by({[] { throw_kind(0); }}), kThrown[0],
                        "what an interleave inside a job throws", kWrongException);
    };
    kit::expect_equal(thrown_by({nested, [] { throw_kind(1); }}), kThrown[1],
                      "what the outer interleave throws", kWrongException);
    kit::expect_equal(thrown_by({[] {}}), "nothing", "what a later call throws", kWrongException);
  };
  explore(scenario, {.preemptions = 0});
}

TEST(Interleave, RunsHundredsOfJobsAtOnce) {
  constexpr int kJobs = 260;
  kit::allow_longer(3);
  const kit::Suspect suspect(kOneAtATime, "Each of 260 jobs waits until all have started.");
  std::atomic<int> started = 0;
  kit::Gate all_started;
  std::vector<Job> jobs;
  for (int i = 0; i < kJobs; ++i) {
    jobs.emplace_back([&, i] {
      if (++started == kJobs) all_started.open();
      all_started.wait();
      if (i == 200) throw_kind(0);
      if (i > 256) throw_kind(1);
    });
  }
  kit::expect_equal(thrown_by(jobs), kThrown[0], "what interleave throws", kWrongException);
}

}  // namespace rt::interleave_test
