// ./bazelw run -c opt //bench
// Measures the course's servers against Asio, Tokio and Redis. docs/performance.md has the method.

#include <sched.h>
#include <sys/utsname.h>

#include <cstdio>
#include <exception>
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

/// Builds the peer on `library`, "asio" or "tokio".
Peer prepare_peer(const std::string& library, const Path& cache, Conditions& conditions) {
  show_progress("Building the " + library + " peer; the first time takes up to a minute");
  Peer peer = library == "asio" ? build_asio(cache / library) : build_tokio(cache / library);
  show_progress("");
  return announce(library, std::move(peer), conditions);
}

void require_program(const Path& path) {
  const std::string error = "can't run " + path.string();
  checked(access(path.c_str(), X_OK), error.c_str());
}

std::vector<Server> prepare_servers(const Options& options, Conditions& conditions) {
  std::vector<Server> servers;
  std::map<std::string, Peer> peers;
  for (const std::string& name : options.servers) {
    if (is_kv(name)) continue;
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

std::vector<Server> prepare_kv_servers(const Options& options, Conditions& conditions) {
  if (run_tool({"redis-benchmark", "--version"}).status != 0) {
    std::puts(
        "Skipping kv and redis: they need redis-benchmark (Debian, Ubuntu: apt install "
        "redis-tools)");
    return {};
  }
  std::vector<Server> servers;
  for (const std::string& name : options.servers) {
    if (name == "kv") {
      servers.push_back({name, {options.our_kv}});
    } else if (name == "redis" && announce(name, find_redis(), conditions)) {
      const Path empty = options.cache / "redis";  // Redis would load a dump that it found.
      std::filesystem::create_directories(empty);
      servers.push_back(
          {name, {"redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", empty}});
    }
  }
  return servers;
}

std::vector<Workload> prepare_workloads(const Options& options, Conditions& conditions) {
  const std::size_t descriptors = raise_descriptor_limit();
  std::vector<Workload> workloads;
  for (const Workload& wanted : standard_workloads(options.quick)) {
    if (std::ranges::count(options.workloads, wanted.name) == 0) continue;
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
  if (std::ranges::all_of(options.servers, is_kv) ||
      std::ranges::all_of(options.workloads, is_kv)) {
    return std::nullopt;
  }
  Conditions conditions;
  conditions.add(describe_machine());
  const std::vector<Server> servers = prepare_servers(options, conditions);
  if (servers.empty()) return std::nullopt;
  const std::vector<Workload> workloads = prepare_workloads(options, conditions);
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

/// The key-value server beside Redis, likewise.
std::optional<Figures> compare_kv_servers(const Options& options) {
  std::vector<Workload> workloads = kv_workloads(options.quick);
  std::erase_if(workloads, [&](const Workload& workload) {
    return std::ranges::count(options.workloads, workload.name) == 0;
  });
  if (workloads.empty() || std::ranges::none_of(options.servers, is_kv)) return std::nullopt;
  Conditions conditions;
  conditions.add(describe_machine());
  const std::vector<Server> servers = prepare_kv_servers(options, conditions);
  if (servers.empty()) return std::nullopt;
  const auto measure_one = [](const Command& command, const Workload& workload,
                              std::chrono::seconds limit) {
    return measure_kv(command, {"redis-benchmark"}, workload, limit);
  };
  const Outcome outcome = run_all(options, servers, workloads, measure_one, conditions);
  const std::string tables = show(report(kKv, outcome.results));
  conclude(options, outcome, "Every reply arrived, and none was an error.", conditions);
  return Figures{kKvFigures, conditions.markdown() + tables, outcome.failed};
}

int run(const Options& options) {
  // A page with no place for the figures, or a wrong --kv, is refused now, not after minutes of
  // measuring.
  if (!options.markdown.empty()) {
    for (const Block& block : {kFigures, kKvFigures}) {
      fill_page(read_page(options.markdown, block), block, "");
    }
  }
  if (std::ranges::count(options.servers, "kv") > 0) require_program(options.our_kv);

  std::vector<Figures> all;
  for (const auto compare : {compare_servers, compare_kv_servers}) {
    if (!all.empty()) std::puts("");
    if (std::optional<Figures> figures = compare(options)) all.push_back(std::move(*figures));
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
