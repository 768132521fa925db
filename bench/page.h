#ifndef BENCH_PAGE_H_
#define BENCH_PAGE_H_

// The places in a Markdown page that the benchmark fills.

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

namespace rt::bench {

/// The two markers around one kind of figures.
struct Block {
  std::string_view begin;
  std::string_view end;
};

inline constexpr Block kFigures{"<!-- benchmark figures begin -->",
                                "<!-- benchmark figures end -->"};
inline constexpr Block kKvFigures{"<!-- kv figures begin -->", "<!-- kv figures end -->"};
inline constexpr Block kSchedulerFigures{"<!-- scheduler figures begin -->",
                                         "<!-- scheduler figures end -->"};
inline constexpr Block kRungFigures{"<!-- rungs figures begin -->", "<!-- rungs figures end -->"};
inline constexpr Block kCountFigures{"<!-- counts figures begin -->",
                                     "<!-- counts figures end -->"};
inline constexpr Block kKvWorkersFigures{"<!-- kv-workers figures begin -->",
                                         "<!-- kv-workers figures end -->"};
inline constexpr std::array kBlocks = {kFigures,     kKvFigures,    kSchedulerFigures,
                                       kRungFigures, kCountFigures, kKvWorkersFigures};

inline std::string empty_page(const Block& block) {
  return std::string(block.begin) + std::string(block.end) + "\n";
}

/// `page` with `figures` between the markers of `block` and the rest as it was. A page that has
/// only other blocks gets this one at its end. Throws for any other page.
inline std::string fill_page(std::string page, const Block& block, const std::string& figures) {
  const bool has_a_block =
      std::ranges::any_of(kBlocks, [&](const Block& any) { return page.contains(any.end); });
  if (has_a_block && !page.contains(block.begin) && !page.contains(block.end)) {
    page += "\n" + empty_page(block);
  }
  const std::size_t begin = page.find(block.begin);
  const std::size_t end = page.find(block.end, begin);
  if (end == std::string::npos) {
    throw std::runtime_error("the --markdown file has no place for the figures: add the lines " +
                             std::string(block.begin) + " and " + std::string(block.end));
  }
  const std::size_t from = begin + block.begin.size();
  return page.replace(from, end - from, "\n\n" + figures + "\n");
}

}  // namespace rt::bench

#endif  // BENCH_PAGE_H_
