// ./bazelw run -c opt //bench
// Measures the course's servers and schedulers against Asio, Tokio and Redis.
// docs/performance.md has the method.

#include <sched.h>
#include <sys/utsname.h>

#include <cstdio>
#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/chart.h"
#include "bench/kv.h"
#include "bench/options.h"
#include "bench/page.h"
#include "bench/peers.h"
#include "bench/report.h"
#include "bench/rounds.h"
#include "bench/tasks.h"
#include "bench/tasks_report.h"

namespace rt::bench {
namespace {

#ifdef __OPTIMIZE__
constexpr bool kOptimised = true;
#else
constexpr bool kOptimised = false;
#endif

/// Sentences on the conditions of a run. They are shown as they arise and kept for the page.
class Conditions {
 public:
  void add(const std::string& sentence) {
    for (const std::string& line : cli::wrap(sentence, 80)) std::puts(line.c_str());
    std::fflush(stdout);
    markdown_ += escaped(sentence) + "\n";
  }

  const std::string& markdown() const { return markdown_; }

 private:
  std::string markdown_;
};

std::string describe_machine() {
  cpu_set_t cores;
  checked(sched_getaffinity(0, sizeof cores, &cores), "sched_getaffinity");
  utsname system{};
  checked(uname(&system), "uname");
  const std::string model = after(read_file("/proc/cpuinfo"), "model name\t: ");
  const std::string release = system.release;
  return "Machine: " + std::to_string(CPU_COUNT(&cores)) + " cores of " +
         (model.empty() ? system.machine : model) + ", Linux " +
         release.substr(0, release.find('-')) + ".";
}

/// Says what came of looking for the peer called `name`.
Peer announce(const std::string& name, Peer peer, Conditions& conditions) {
  if (peer) {
    conditions.add("Peer: " + peer->version + ".");
  } else {
    std::printf("Skipping %s: %s\n", name.c_str(), peer.error().c_str());
  }
  return peer;
}

/// Builds the peer called `name`: "asio", "tokio", or another program on Tokio.
Peer prepare_peer(const std::string& name, const Path& cache, Conditions& conditions) {
  show_progress("Building the " + name + " peer; the first time takes up to a minute");
  Peer peer = name == "asio" ? build_asio(cache / "asio")
                             : build_tokio(cache / "tokio", name == "tokio" ? "tokio-peer" : name);
  show_progress("");
  return announce(name, std::move(peer), conditions);
}

void require_program(const Path& path) {
  const std::string error = "can't run " + path.string();
  checked(access(path.c_str(), X_OK), error.c_str());
}

std::vector<Server> prepare_servers(const Options& options, const Names& names,
                                    Conditions& conditions) {
  std::vector<Server> servers;
  std::map<std::string, Peer> peers;
  for (const std::string& name : names) {
    const std::string library = name.substr(0, name.find('-'));
    if (library != "asio" && library != "tokio") {
      require_program(options.our_server);
      servers.push_back({name, {options.our_server, "--mode", name}});
      continue;
    }
    if (!peers.contains(library)) {
      peers.emplace(library, prepare_peer(library, options.cache, conditions));
    }
    const Peer& peer = peers.at(library);
    if (!peer) continue;
    servers.push_back({name, {peer->program}});
    if (name.ends_with("-reuse")) servers.back().command.emplace_back("--reuse-port");
  }
  return servers;
}

std::vector<Server> prepare_kv_servers(const Options& options, const Names& names,
                                       Conditions& conditions) {
  if (run_tool({"redis-benchmark", "--version"}).status != 0) {
    std::printf("Skipping %s: it needs redis-benchmark (Debian, Ubuntu: apt install redis-tools)\n",
                listed(names).c_str());
    return {};
  }
  std::vector<Server> servers;
  for (const std::string& name : names) {
    if (name == "kv") {
      servers.push_back({name, {options.our_kv}});
    } else if (name == "kv-workers") {
      servers.push_back({name, {"step07_work_stealing/kv", "--workers", "3"}});
    } else if (name == "tokio-kv") {
      const Peer peer = prepare_peer(name, options.cache, conditions);
      if (peer) servers.push_back({name, {peer->program, "--workers", "3"}});
    } else if (name == "redis" && announce(name, find_redis(), conditions)) {
      const Path empty = options.cache / "redis";  // Redis would load a dump that it found.
      std::filesystem::create_directories(empty);
      servers.push_back(
          {name, {"redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", empty}});
    }
  }
  return servers;
}

/// Ours are all in `program`.
std::vector<Server> prepare_schedulers(const Options& options, const Names& names,
                                       const Path& program, Conditions& conditions) {
  std::vector<Server> servers;
  for (const std::string& name : names) {
    if (name != "tokio-tasks") {
      require_program(program);
      servers.push_back({name, {program, "--scheduler", name}});
    } else if (const Peer peer = prepare_peer(name, options.cache, conditions)) {
      servers.push_back({name, {peer->program}});
    }
  }
  return servers;
}

std::vector<Workload> chosen(const Options& options, std::vector<Workload> workloads) {
  std::erase_if(workloads, [&](const Workload& workload) {
    return std::ranges::count(options.workloads, workload.name) == 0;
  });
  return workloads;
}

std::vector<Workload> prepare_workloads(const std::vector<Workload>& all, Conditions& conditions) {
  const std::size_t descriptors = raise_descriptor_limit();
  std::vector<Workload> workloads;
  for (const Workload& wanted : all) {
    workloads.push_back(fit(wanted, descriptors));
    if (workloads.back().at_a_time == wanted.at_a_time) continue;
    conditions.add("The descriptor limit (ulimit -Hn) is " + count(descriptors) + ", so " +
                   wanted.name + " opens " + count(workloads.back().at_a_time) +
                   " connections at once, not " + count(wanted.at_a_time) + ".");
  }
  return workloads;
}

/// Writes a file of the user's, first keeping a copy of what it replaces.
void save(const Path& path, const std::string& text, const Path& cache) {
  if (std::filesystem::exists(path)) {
    const Path copy = cache / "replaced" / path.filename();
    write_file(copy, read_file(path));
    std::printf("Kept the old %s as %s\n", path.filename().c_str(), copy.c_str());
  }
  write_file(path, text);
  std::printf("Wrote %s\n", path.c_str());
}

std::string read_page(const Path& path, const Block& block) {
  return std::filesystem::exists(path) ? read_file(path) : empty_page(block);
}

/// What one comparison leaves for the page.
struct Figures {
  Block block;
  std::string markdown;
  bool failed = false;
};

Outcome run_all(const Options& options, const std::vector<Server>& servers,
                const std::vector<Workload>& workloads, const Measure& measure_one,
                Conditions& conditions) {
  const auto rounds = static_cast<std::size_t>(options.rounds);
  conditions.add("Figures are medians of " + count(rounds) + (rounds == 1 ? " run" : " runs") +
                 ". A run is stopped after " + std::to_string(options.limit_s) + " s.");
  return run_rounds(servers, workloads, rounds, std::chrono::seconds(options.limit_s), measure_one);
}

/// Prints the tables, and returns them as Markdown.
std::string show(const std::vector<Table>& tables) {
  std::string markdown;
  for (const Table& table : tables) {
    std::printf("\n%s", to_terminal(table).c_str());
    markdown += "\n" + to_markdown(table);
  }
  std::puts("");
  return markdown;
}

void conclude(const Options& options, const Outcome& outcome, const std::string& success,
              Conditions& conditions) {
  if (outcome.failed) {
    conditions.add("A server FAILED: see the notes under the tables.");
  } else if (outcome.out_of_time) {
    conditions.add("No reply was wrong, but a server ran out of time: --limit-s allows more.");
  } else {
    conditions.add(success);
  }
  if (options.quick) conditions.add("Warning: the workloads of --quick are too small to compare.");
  if (!kOptimised) conditions.add("Warning: built without -c opt, so these figures mislead.");
}

/// Step 5's server beside Asio and Tokio. Nothing if none of them is chosen and can run.
std::optional<Figures> compare_servers(const Options& options) {
  const Names names = only(options.servers, {"threads", "polling", "reactor", "asio", "tokio",
                                             "asio-reuse", "tokio-reuse"});
  const std::vector<Workload> wanted = chosen(options, standard_workloads(options.quick));
  if (names.empty() || wanted.empty()) return std::nullopt;
  Conditions conditions;
  conditions.add(describe_machine());
  const std::vector<Server> servers = prepare_servers(options, names, conditions);
  if (servers.empty()) return std::nullopt;
  const std::vector<Workload> workloads = prepare_workloads(wanted, conditions);
  const Outcome outcome = run_all(options, servers, workloads, measure, conditions);
  const std::string tables = show(report(kReactor, outcome.results));
  conclude(options, outcome, "Every reply arrived and was right.", conditions);

  save(options.svg, to_svg(outcome.results), options.cache);
  std::string chart;
  if (options.svg != options.cache / "chart.svg") {
    const Path link = options.svg.lexically_relative(options.markdown.parent_path());
    chart = "\n![Bar chart of the tables below](<" + escaped(link.string()) + ">)\n";
  }
  return Figures{kFigures, conditions.markdown() + chart + tables, outcome.failed};
}

/// A key-value server of ours beside `peer`, likewise.
std::optional<Figures> compare_kv_servers(const Options& options, const Subject& subject,
                                          const std::string& peer, const Block& block) {
  const Names names = only(options.servers, {std::string(subject.server), peer});
  const std::vector<Workload> workloads = chosen(options, kv_workloads(options.quick));
  if (names.empty() || workloads.empty()) return std::nullopt;
  Conditions conditions;
  conditions.add(describe_machine());
  const std::vector<Server> servers = prepare_kv_servers(options, names, conditions);
  if (servers.empty()) return std::nullopt;
  const auto measure_one = [](const Command& command, const Workload& workload,
                              std::chrono::seconds limit) {
    return measure_kv(command, {"redis-benchmark"}, workload, limit);
  };
  const Outcome outcome = run_all(options, servers, workloads, measure_one, conditions);
  const std::string tables = show(report(subject, outcome.results));
  conclude(options, outcome, "Every reply arrived, and none was an error.", conditions);
  return Figures{block, conditions.markdown() + tables, outcome.failed};
}

/// One of the three ways in which schedulers are compared.
struct SchedulerPart {
  Block block;
  Names schedulers;
  std::vector<std::size_t> workers;
  std::size_t scale = 1;  ///< The workloads are so many times smaller.
  bool times_wakes = false;
  Path program = "bench/tasks";
  std::vector<Table> (*report)(const Results&) = nullptr;
};

std::optional<Figures> compare_schedulers(const Options& options, const SchedulerPart& part) {
  const Names names = only(options.servers, part.schedulers);
  std::vector<Workload> workloads =
      chosen(options, task_workloads(part.workers, part.scale * (options.quick ? 100 : 1)));
  if (!part.times_wakes) std::erase_if(workloads, std::mem_fn(&Workload::times_wakes));
  if (names.empty() || workloads.empty()) return std::nullopt;
  Conditions conditions;
  conditions.add(describe_machine());
  const std::vector<Server> servers = prepare_schedulers(options, names, part.program, conditions);
  if (servers.empty()) return std::nullopt;
  const Outcome outcome = run_all(options, servers, workloads, measure_tasks, conditions);
  const std::string tables = show(part.report(outcome.results));
  conclude(options, outcome, "Every sum was right.", conditions);
  return Figures{part.block, conditions.markdown() + tables, outcome.failed};
}

/// Runs one of kParts.
std::optional<Figures> compare(const Options& options, const std::string& part) {
  if (part == "server") return compare_servers(options);
  if (part == "kv") return compare_kv_servers(options, kKv, "redis", kKvFigures);
  if (part == "kv-workers")
    return compare_kv_servers(options, kKvWorkers, "tokio-kv", kKvWorkersFigures);
  if (part == "scheduler") {
    return compare_schedulers(options, {.block = kSchedulerFigures,
                                        .schedulers = {"pool", "runtime", "tokio-tasks"},
                                        .workers = {1, 2},
                                        .times_wakes = true,
                                        .report = scheduler_report});
  }
  if (part == "rungs") {
    return compare_schedulers(options,
                              {.block = kRungFigures,
                               .schedulers = {"pool", "sleeping", "own-queues", "stealing", "slot"},
                               .workers = {2},
                               .scale = 2,
                               .report = rungs_report});
  }
  return compare_schedulers(options, {.block = kCountFigures,
                                      .schedulers = {"pool", "runtime"},
                                      .workers = {2, 4, 8},
                                      .scale = 10,
                                      .program = "bench/counted_tasks",
                                      .report = counts_report});
}

int run(const Options& options) {
  // A page with no place for the figures, or a wrong --kv, is refused now, not after minutes of
  // measuring.
  if (!options.markdown.empty()) {
    for (const Block& block : kBlocks) {
      fill_page(read_page(options.markdown, block), block, "");
    }
  }
  if (std::ranges::count(options.servers, "kv") > 0) require_program(options.our_kv);

  std::vector<Figures> all;
  for (const std::string& part : options.parts) {
    std::optional<Figures> figures = compare(options, part);
    if (!figures) continue;
    all.push_back(std::move(*figures));
    std::puts("");
  }
  if (all.empty()) throw std::runtime_error("there is no server to measure on these workloads");

  if (!options.markdown.empty()) {
    std::string page = read_page(options.markdown, all.front().block);
    for (const Figures& figures : all) page = fill_page(page, figures.block, figures.markdown);
    save(options.markdown, page, options.cache);
  }
  return std::ranges::any_of(all, &Figures::failed) ? 1 : 0;
}

}  // namespace
}  // namespace rt::bench

int main(int argc, char** argv) try {
  const rt::bench::Options options = rt::bench::parse_options(argc, argv);
  if (!rt::bench::kOptimised) {
    std::fputs("Warning: not optimised. Use: ./bazelw run -c opt //bench\n", stderr);
  }
  return rt::bench::run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench: %s\n", rt::cli::printable(error.what()).c_str());
  return dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? 2 : 1;
}
