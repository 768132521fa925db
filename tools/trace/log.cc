#include "tools/trace/log.h"

#include <algorithm>
#include <utility>

namespace rt::trace {
namespace {

bool spend(int& used, int allowance) {
  if (used == allowance) return false;
  ++used;
  return true;
}

bool spend(std::vector<int>& lanes, Index lane) {
  if (lane >= lanes.size()) lanes.resize(lane + 1);
  return spend(lanes[lane], Log::kPerLane);
}

void mark_gaps(std::vector<Record>& records) {
  // Spans that straddle a cut leave small holes around the large one. They count as one gap.
  constexpr std::size_t kNear = 8;
  Count expected;
  std::optional<std::size_t> open_gap;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Count at = records[i].position;
    if (at.events > expected.events) {
      if (!open_gap || i - *open_gap > kNear) open_gap = i;
      records[*open_gap].gap.events += at.events - expected.events;
      records[*open_gap].gap.polls += at.polls - expected.polls;
    }
    expected = {at.events + 1, at.polls + (records[i].kind == Kind::kPoll ? 1 : 0)};
  }
}

}  // namespace

void Log::place(Record& record) {
  record.position = placed_;
  ++placed_.events;
  if (record.kind == Kind::kPoll) ++placed_.polls;
}

void Log::add(Entry entry, bool milestone) {
  const Record& record = entry.first;
  bool allowed = false;
  if (is_remark(record)) {
    allowed = milestone = spend(notes_, kNotes);
  } else if (record.task != kNobody) {
    allowed = spend(of_task_, record.task);
  } else {
    allowed = spend(of_thread_, record.thread);
  }

  if (milestone) {
    keep_recent();
    since_milestone_ = 0;
  }
  if (spend(since_milestone_, kRecent) || allowed || kept_.size() < kHead) {
    keep(std::move(entry));
  } else if (recent_.size() < kRecent) {
    recent_.push_back(std::move(entry));
  } else {
    recent_[oldest_] = std::move(entry);
    oldest_ = (oldest_ + 1) % kRecent;
  }
}

void Log::keep(Entry entry) {
  kept_.push_back(std::move(entry.first));
  if (entry.last) kept_.push_back(std::move(*entry.last));
}

void Log::keep_recent() {
  for (Entry& entry : recent_) keep(std::move(entry));
  recent_.clear();
  oldest_ = 0;
}

std::vector<Record> Log::take() && {
  keep_recent();
  std::sort(kept_.begin(), kept_.end(),
            [](const Record& a, const Record& b) { return a.position.events < b.position.events; });
  mark_gaps(kept_);
  return std::move(kept_);
}

}  // namespace rt::trace
