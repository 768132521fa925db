// The benchmark's statistics and output, and whether it notices a server that misbehaves.

#include <gtest/gtest.h>

#include <thread>

#include "bench/chart.h"
#include "bench/kv.h"
#include "bench/options.h"
#include "bench/page.h"
#include "bench/report.h"
#include "bench/rounds.h"
#include "bench/tasks.h"
#include "bench/tasks_report.h"

namespace rt::bench {
namespace {

using namespace std::chrono_literals;

TEST(Statistics, MedianIgnoresOrderAndOutliers) {
  EXPECT_EQ(median({900, 1, 2}), 2);
  EXPECT_EQ(median({4, 1, 900, 2}), 3);
}

TEST(Statistics, PercentilesAreByNearestRank) {
  std::vector<double> values;
  for (int i = 200; i > 0; --i) values.push_back(i);
  EXPECT_EQ(percentile(values, 50), 100);
  EXPECT_EQ(percentile(values, 99), 198);
  EXPECT_EQ(percentile({1, 2, 3}, 99), 3);
  EXPECT_EQ(percentile({7}, 50), 7);
}

TEST(Workloads, ShrinkToTheDescriptorLimit) {
  const std::vector<Workload> all = standard_workloads(false);
  EXPECT_EQ(fit(all[1], 20000).title(), "15,000 at once, 2000 ms delay");
  EXPECT_EQ(fit(all[1], 1024).title(), "960 at once, 2000 ms delay");
  EXPECT_EQ(fit(all[2], 1024).title(), "20,000, 64 at a time, no delay");
}

TEST(Options, AListHoldsOnlyKnownNames) {
  EXPECT_EQ(choose("--x", "b,a,b", {"a", "b"}), (Names{"b", "a"}));
  EXPECT_THROW(choose("--x", "a,c", {"a", "b"}), std::invalid_argument);
  EXPECT_THROW(choose("--x", "a,", {"a", "b"}), std::invalid_argument);
}

Results example() {
  const auto run = [](double cpu_s, double peak_mib, double polls) {
    return Sample{2, 1000, 1500, cpu_s, peak_mib, polls, 100, 0.5};
  };
  return {{{"held", 100, 100, 1000ms},
           {{"polling", {run(1, 1, 1)}, "wrong reply <b>|"},
            {"reactor", {run(0.9, 6, 3), run(0.5, 6, 3), run(0.4, 6, 3)}},
            {"threads", {run(50, 20, 0.02)}},
            {"tokio", {run(1, 10, 0)}}}}};
}

TEST(Report, ShowsMediansAndNoFiguresForAFailedServer) {
  EXPECT_EQ(to_terminal(figures_table(example()[0])), R"(held: 100 at once, 1000 ms delay
  server   wall s  p50 ms  p99 ms  CPU s    CPU range  peak MiB  polls/req
  polling       -       -       -      -            -         -          -
  reactor    2.00    1000    1500  0.500  0.400-0.900      6.00       3.00
  threads    2.00    1000    1500   50.0    50.0-50.0      20.0          -
  tokio      2.00    1000    1500   1.00    1.00-1.00      10.0          -
  * polling: wrong reply <b>|.
)");
}

TEST(Report, JudgesEachTargetThatHasFigures) {
  EXPECT_EQ(to_markdown(targets_table(kReactor, example())), R"(### Reactor mode against its targets

| figure | at most | held |
|---|--:|--:|
| CPU / Tokio's | 1.00 | 0.500 met |
| CPU / Asio's | 1.00 | - |
| memory / Tokio's | 1.00 | 0.600 met |
| memory / Tokio's, held | 0.50 | 0.600 MISSED |
| wall time / Tokio's | 1.05 | 1.00 met |
| polls a request | 4.00 | 3.00 met |
| CPU / tokio-reuse's | - | - |
| CPU / asio-reuse's | - | - |
)");
}

TEST(Report, JudgesNoWallTimeThatTheGeneratorSet) {
  Results results = example();
  for (Sample& sample : results[0].series[1].samples) sample.generator_busy = 0.97;
  EXPECT_TRUE(
      to_markdown(targets_table(kReactor, results)).contains("| wall time / Tokio's | 1.05 | - |"));
}

TEST(Report, SaysWhenTheGeneratorShapedTheResult) {
  const Table table = figures_table(
      {{"held", 100, 100, 1000ms}, {{"asio", {{.most_open = 60, .generator_busy = 0.97}}}}});
  ASSERT_EQ(table.notes.size(), 2U);
  EXPECT_TRUE(table.notes[0].contains("at most 60 were open"));
  EXPECT_TRUE(table.notes[1].contains("97% busy"));
}

TEST(Report, HoldsTheKeyValueServerToEachWorkloadsOwnTarget) {
  Results results;
  for (const Workload& workload : kv_workloads(false)) {
    results.push_back({workload,
                       {{"kv", {{.wall_s = 3, .cpu_s = 1.6, .peak_mib = 10}}},
                        {"redis", {{.wall_s = 4, .cpu_s = 2, .peak_mib = 20}}}}});
  }
  const std::vector<Table> tables = report(kKv, results);
  ASSERT_EQ(tables.size(), 3U);
  EXPECT_EQ(to_terminal(tables[1]), R"(kv-pipelined: 1,000,000 each of SET and GET, 16 at a time
  server  wall s  CPU s  CPU range  peak MiB
  kv        3.00   1.60  1.60-1.60      10.0
  redis     4.00   2.00  2.00-2.00      20.0
)");
  EXPECT_EQ(to_markdown(tables[2]), R"(### The key-value server against its targets

| figure | at most | kv | kv-pipelined |
|---|--:|--:|--:|
| CPU / Redis's | 1.00 | 0.800 met | - |
| CPU / Redis's, pipelined | 0.75 | - | 0.800 MISSED |
| memory / Redis's | 1.00 | 0.500 met | 0.500 met |
)");
}

TEST(Chart, BarsAreToScaleAndAnOutlierIsBroken) {
  const std::string svg = to_svg(example());
  EXPECT_TRUE(after(svg, "<rect class='reactor'").contains("width='82.5'"));
  EXPECT_TRUE(after(svg, "<rect class='peer'").contains("width='165.0'"));
  EXPECT_TRUE(svg.contains("<path class='paper'"));
  EXPECT_TRUE(svg.contains(">50.0</text>"));
}

TEST(Output, AServersWordsStayText) {
  EXPECT_TRUE(to_svg(example()).contains("reply &#60;b&#62;"));
  EXPECT_TRUE(to_markdown(figures_table(example()[0])).contains("reply &#60;b&#62;&#124;"));
}

/// `figures` between the markers of `block`.
std::string filled(const Block& block, const std::string& figures) {
  return std::string(block.begin) + "\n\n" + figures + "\n" + std::string(block.end) + "\n";
}

TEST(Output, OnlyTheMarkedPlaceOfAPageChanges) {
  const auto page = [](const std::string& figures, const std::string& kv_figures) {
    return "before\r\n" + filled(kFigures, figures) + "between" + filled(kKvFigures, kv_figures) +
           "after";
  };
  EXPECT_EQ(fill_page(page("old", "old"), kFigures, "new"), page("new", "old"));
  EXPECT_EQ(fill_page(page("old", "old"), kKvFigures, "new"), page("old", "new"));
  EXPECT_THROW(fill_page("my notes", kFigures, "new"), std::runtime_error);
  EXPECT_THROW(fill_page("my notes", kKvFigures, "new"), std::runtime_error);
}

TEST(Output, APageWithOneBlockGetsTheOtherAtItsEnd) {
  const std::string page = filled(kFigures, "old") + "after\n";
  EXPECT_EQ(fill_page(page, kKvFigures, "new"), page + "\n" + filled(kKvFigures, "new"));
  EXPECT_THROW(fill_page(page + std::string(kKvFigures.begin), kKvFigures, "new"),
               std::runtime_error);
}

/// Listens on a free port, and gives each of `replies` to one client in turn.
class MockServer {
 public:
  explicit MockServer(const std::vector<std::string>& replies) {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    checked(bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), size), "bind");
    checked(listen(listener_.get(), 16), "listen");
    checked(getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size), "name");
    port_ = ntohs(address.sin_port);
    thread_ = std::jthread([this, replies] {
      for (const std::string& reply : replies) answer(reply);
    });
  }

  ~MockServer() { shutdown(listener_.get(), SHUT_RDWR); }  // Ends an accept that still waits.

  std::uint16_t port() const { return port_; }

 private:
  void answer(const std::string& reply) {
    const int fd = accept(listener_.get(), nullptr, nullptr);
    if (fd < 0) return;
    const Descriptor client(fd, "accept");
    std::string request(kRequest.size(), '\0');
    recv(client.get(), request.data(), request.size(), MSG_WAITALL);
    EXPECT_EQ(request, std::string("\x01\0\0\0\x02\0\x0e\0\0\0", 10) + "Hello, server!");
    for (const char byte : reply) send(client.get(), &byte, 1, MSG_NOSIGNAL);
  }

  Descriptor listener_{socket(AF_INET, SOCK_STREAM, 0), "socket"};
  std::uint16_t port_ = 0;
  std::jthread thread_;
};

using Failures = std::map<std::string, std::size_t>;

TEST(LoadGenerator, CountsOnlyTheExactGreeting) {
  const MockServer server({"Hello, client!", "Hello, client", "Hello, client!!", "", "Error: \x1b",
                           "", "Hello, client!"});
  const Load load = LoadGenerator(server.port(), {"test", 7, 3, 0ms}).run(100s);
  EXPECT_EQ(load.latencies_ms.size(), 2U);
  EXPECT_EQ(load.failures, (Failures{{"empty reply", 2},
                                     {"wrong reply \"Hello, client\"", 1},
                                     {"wrong reply \"Hello, client!!\"", 1},
                                     {"wrong reply \"Error: \\x1b\"", 1}}));
  EXPECT_EQ(load.unanswered, 0U);
  EXPECT_EQ(load.most_open, 3U);
}

TEST(LoadGenerator, CatchesAServerThatSkipsTheDelay) {
  const MockServer server({"Hello, client!"});
  const Load load = LoadGenerator(server.port(), {"test", 1, 1, 1h}).run(100s);
  EXPECT_EQ(load.failures, (Failures{{"reply before the delay was over", 1}}));
}

TEST(LoadGenerator, GivesUpOnASilentServer) {
  const MockServer server({});
  const Load load = LoadGenerator(server.port(), {"test", 5, 2, 0ms}).run(20ms);
  EXPECT_EQ(load.unanswered, 5U);
}

/// A "server" that announces `port`, and on SIGTERM runs `on_stop`. The shell's own builtins do
/// it all, so no grandchild keeps the pipe open.
Command pretend(std::uint16_t port, const std::string& on_stop) {
  return {"sh", "-c",
          "trap '" + on_stop + "' TERM; echo Server listening on port " + std::to_string(port) +
              "; while :; do :; done"};
}

TEST(Measure, ReadsPollsMemoryAndCpuOfTheServersProcess) {
  const MockServer server({"Hello, client!", "Hello, client!"});
  const Command command =
      pretend(server.port(), "echo Stopped after 2 connections and 7 polls; exit 0");
  const Sample sample = measure(command, {"test", 2, 2, 0ms}, 100s);
  EXPECT_EQ(sample.polls_per_request, 3.5);
  EXPECT_GT(sample.peak_mib, 0);
  EXPECT_GT(sample.cpu_s, 0);
}

TEST(Rounds, AWrongReplyOrACrashFailsTheBenchmark) {
  const MockServer wrong({"Goodbye"});
  const MockServer right({"Hello, client!"});
  const Outcome outcome = run_rounds({{"wrong", pretend(wrong.port(), "exit 0")},
                                      {"crashes", pretend(right.port(), "exit 3")},
                                      {"refuses", {"sh", "-c", "echo bad flag >&2; exit 2"}}},
                                     {{"test", 1, 1, 0ms}}, 2, 100s);
  EXPECT_TRUE(outcome.failed);
  const std::vector<Series>& series = outcome.results[0].series;
  EXPECT_EQ(series[0].problem, "1 of 1 failed: wrong reply \"Goodbye\"");
  EXPECT_TRUE(series[1].problem.starts_with("the server ended with status 3"));
  EXPECT_EQ(series[2].problem, "the server ended with status 2: bad flag");
}

/// A shell script that takes flags, as `$1` and so on.
Command script(const std::string& text) { return {"sh", "-c", text, "sh"}; }

/// A key-value "server" that prints `ready`, and on Ctrl-C exits with `status`.
Command pretend_kv(const std::string& ready, int status = 0) {
  return script("trap 'exit " + std::to_string(status) + "' INT; echo " + ready +
                "; while :; do :; done");
}

/// One round of the pipelined workload.
Outcome run_kv(const Command& server, const Command& generator, std::chrono::seconds limit = 100s) {
  return run_rounds(
      {{"kv", server}}, {kv_workloads(false)[1]}, 1, limit,
      [&](const Command& command, const Workload& workload, std::chrono::seconds left) {
        return measure_kv(command, generator, workload, left);
      });
}

TEST(MeasureKv, ReadsMemoryAndCpuOfEitherServer) {
  for (const char* ready : {"listening on port $2", "Ready to accept connections"}) {
    const Sample sample = measure_kv(pretend_kv(ready), {"true"}, kv_workloads(true)[0], 100s);
    EXPECT_GT(sample.peak_mib, 0);
    EXPECT_GT(sample.cpu_s, 0);
  }
}

TEST(MeasureKv, AFailedGeneratorFailsTheBenchmarkWithItsLastLine) {
  const Outcome outcome =
      run_kv(pretend_kv("listening on port $2"), script("shift 4; echo $*; exit 1"));
  EXPECT_TRUE(outcome.failed);
  EXPECT_EQ(
      outcome.results[0].series[0].problem,
      "redis-benchmark ended with status 1: --csv -t set,get -r 100000 -c 50 -P 16 -n 1000000");
}

TEST(MeasureKv, AServerThatCrashesOrNeverListensFailsTheBenchmark) {
  EXPECT_TRUE(run_kv(pretend_kv("listening on port $2", 3), {"true"}).failed);
  EXPECT_TRUE(run_kv(script("echo the port is in use"), {"true"}).failed);
}

TEST(MeasureKv, ASlowRunIsNoFailure) {
  const Outcome outcome = run_kv(pretend_kv("listening on port $2"), script("exec sleep 100"), 0s);
  EXPECT_TRUE(outcome.out_of_time);
  EXPECT_FALSE(outcome.failed);
}

TEST(Workloads, ASchedulersAreSharedEvenlyAtAnyScale) {
  EXPECT_EQ(task_workloads({1, 2}, 1)[1].title(), "spawn on 2 workers");
  EXPECT_EQ(task_workloads({1, 2}, 1)[1].requests, 1'000'000U);
  for (const Workload& workload : task_workloads({2}, 700)) {
    EXPECT_GT(workload.requests, 0U);
    EXPECT_EQ(workload.requests % 100, 0U);
  }
}

TEST(MeasureTasks, ExpectsTheSumOfEveryUnevenTask) {
  std::uint64_t sum = 0;
  for (std::size_t tasks = 0; tasks < 16; sum += uneven_work(tasks++)) {
    EXPECT_EQ(expected_sum({"uneven", tasks}), sum);
  }
}

TEST(MeasureTasks, DividesByTheOperationsAndRanksTheWaits) {
  const Sample sample = measure_tasks(
      script(
          "echo sum: $6; echo ns: 10; echo waits: 9000000 1000000 2000000 3000000; echo locks: $4"),
      {.name = "wake", .requests = 4, .workers = 8}, 100s);
  EXPECT_EQ(sample.ns, 2.5);
  EXPECT_EQ(sample.p50_ms, 2);
  EXPECT_EQ(sample.p99_ms, 9);
  EXPECT_EQ(sample.locks, 2);
}

TEST(MeasureTasks, AWrongSumOrACrashFailsTheBenchmark) {
  const Outcome outcome =
      run_rounds({{"right", script("echo sum: 6; echo ns: 8")},
                  {"wrong", script("echo sum: 5")},
                  {"crashes", script("echo sum: 6; exit 3")}},
                 {{.name = "spawn", .requests = 4, .workers = 2}}, 1, 100s, measure_tasks);
  EXPECT_TRUE(outcome.failed);
  EXPECT_EQ(to_terminal(rungs_report(outcome.results)[0]), R"(Nanoseconds an operation, rung by rung
  workload, workers  right  wrong  crashes
  spawn, 2            2.00      -        -
  * wrong on spawn, 2: the sum is "5", not 6.
  * crashes on spawn, 2: the program ended with status 3: sum: 6.
)");
}

TEST(MeasureTasks, ASlowRunIsNoFailure) {
  EXPECT_THROW(measure_tasks(script("exec sleep 100"), task_workloads({1}, 1)[0], 0s), OutOfTime);
}

TEST(Report, HoldsTheRuntimeOnTwoWorkersToItsTargetAndItsLimit) {
  const std::map<std::string, double> ours = {{"spawn", 90}, {"yield", 110}, {"round-trip", 130}};
  Results results;
  for (const Workload& workload : task_workloads({1, 2}, 1)) {
    const double ns =
        workload.workers == 2 && ours.contains(workload.name) ? ours.at(workload.name) : 500;
    results.push_back({workload,
                       {{"runtime", {{.p50_ms = 0.002, .p99_ms = 0.03, .ns = ns}}},
                        {"tokio-tasks", {{.ns = 100}, {.ns = 80}, {.ns = 300}}}}});
  }
  const std::vector<Table> tables = scheduler_report(results);
  ASSERT_EQ(tables.size(), 3U);
  EXPECT_EQ(tables[0].rows[2], (Table::Row{"spawn, 2", "90.0 (90-90)", "100 (80-300)"}));
  EXPECT_EQ(tables[1].rows[1][1], "30.0 (2.00)");
  EXPECT_EQ(to_terminal(tables[2]), R"(The runtime on two workers against its targets
  figure                      at most      spawn        yield   round-trip
  time / Tokio's, the target     1.00  0.900 met  1.10 MISSED  1.30 MISSED
  time / Tokio's, the limit      1.25  0.900 met     1.10 met  1.30 MISSED
)");
}

TEST(Report, TellsARareCountFromNone) {
  const Results results = {
      {task_workloads({4}, 1)[0], {{"pool", {{.wakes = 1e-5, .locks = 3, .sleeps = 0.5}}}}}};
  EXPECT_EQ(counts_report(results)[0].rows[1],
            (Table::Row{"spawn, 4", "0", "0.00001", "3.00", "0.500"}));
}

TEST(Process, DoesNotOutliveItsOwner) {
  const pid_t pid = Process({"sleep", "100"}).pid();
  EXPECT_EQ(waitpid(pid, nullptr, WNOHANG), -1);
}

}  // namespace
}  // namespace rt::bench
