#ifndef BENCH_OPTIONS_H_
#define BENCH_OPTIONS_H_

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/files.h"
#include "tools/cli/flags.h"

namespace rt::bench {

using Names = std::vector<std::string>;

inline const Names kParts = {"server", "kv", "scheduler", "rungs", "counts", "kv-workers"};
inline const Names kServers = {"threads",    "polling",     "reactor",  "asio",       "tokio",
                               "asio-reuse", "tokio-reuse", "kv",       "redis",      "pool",
                               "runtime",    "tokio-tasks", "sleeping", "own-queues", "stealing",
                               "slot",       "kv-workers",  "tokio-kv"};
inline const Names kWorkloads = {"burst", "held",       "churn",  "kv",   "kv-pipelined", "spawn",
                                 "yield", "round-trip", "uneven", "wake", "wake-outside"};

inline std::string listed(const Names& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : " ") + name;
  return list;
}

/// The names in `list`, which has commas between them. Throws for one that isn't `known`.
inline Names choose(const std::string& flag, const std::string& list, const Names& known) {
  Names chosen;
  for (std::size_t from = 0; from <= list.size();) {
    const std::string name = list.substr(from, list.find(',', from) - from);
    from += name.size() + 1;
    if (std::ranges::count(known, name) == 0) {
      throw std::invalid_argument(flag + " has no \"" + name + "\"; choose from " + listed(known));
    }
    if (std::ranges::count(chosen, name) == 0) chosen.push_back(name);
  }
  return chosen;
}

/// Those of `names` that are also `among` these, in their own order.
inline Names only(Names names, const Names& among) {
  std::erase_if(names,
                [&](const std::string& name) { return std::ranges::count(among, name) == 0; });
  return names;
}

/// The benchmark's command line. Paths are absolute.
struct Options {
  std::int64_t rounds = 5;
  std::int64_t limit_s = 10;
  bool quick = false;
  Names parts;
  Names servers;
  Names workloads;
  Path our_server;
  Path our_kv;
  Path cache;
  Path svg;
  Path markdown;  ///< Empty for none.
};

inline Path default_cache() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return Path(cache) / "poll-by-poll/bench";
  const char* home = std::getenv("HOME");
  if (home == nullptr) throw std::invalid_argument("HOME isn't set: name a folder with --cache");
  return Path(home) / ".cache/poll-by-poll/bench";
}

inline Options parse_options(int argc, char** argv) {
  Options options;
  std::string parts;
  std::string servers;
  std::string workloads;
  std::string our_server;
  std::string our_kv;
  std::string cache;
  std::string svg;
  std::string markdown;
  cli::Flags flags("bench",
                   "Measures the course's servers and schedulers against Asio, Tokio and Redis.");
  flags.number("--rounds", options.rounds, 1, 1000, "Runs of each server on each workload.");
  flags.number("--limit-s", options.limit_s, 1, 3600, "Seconds after which a run is stopped.");
  flags.toggle("--quick", options.quick, "Tiny workloads, only to see that everything works.");
  flags.text("--parts", parts, "A,B", "Run only these of: " + listed(kParts) + ".");
  flags.text("--servers", servers, "A,B", "Run only these of: " + listed(kServers) + ".");
  flags.text("--workloads", workloads, "A,B", "Run only these of: " + listed(kWorkloads) + ".");
  flags.text("--svg", svg, "FILE", "Where the chart goes, in place of the cache folder.");
  flags.text("--markdown", markdown, "FILE", "A page to create, or to fill between its markers.");
  flags.text("--server", our_server, "FILE", "Another build of //step05_server:server to measure.");
  flags.text("--kv", our_kv, "FILE", "Another build of //step06_coordination:kv to measure.");
  flags.text("--cache", cache, "DIR", "Where the peers are built (~/.cache/poll-by-poll/bench).");
  flags.epilogue("docs/performance.md describes the workloads and the method.");
  flags.parse_or_exit(argc, argv);

  const auto typed = [](const std::string& path) {
    return std::filesystem::absolute(cli::user_path(path)).lexically_normal();
  };
  options.parts = parts.empty() ? kParts : choose("--parts", parts, kParts);
  options.servers = servers.empty() ? kServers : choose("--servers", servers, kServers);
  options.workloads = workloads.empty() ? kWorkloads : choose("--workloads", workloads, kWorkloads);
  options.our_server =
      our_server.empty() ? std::filesystem::absolute("step05_server/server") : typed(our_server);
  options.our_kv =
      our_kv.empty() ? std::filesystem::absolute("step06_coordination/kv") : typed(our_kv);
  options.cache = cache.empty() ? default_cache() : typed(cache);
  options.svg = svg.empty() ? options.cache / "chart.svg" : typed(svg);
  if (!markdown.empty()) options.markdown = typed(markdown);
  return options;
}

}  // namespace rt::bench

#endif  // BENCH_OPTIONS_H_
