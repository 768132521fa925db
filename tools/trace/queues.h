// Where each ready task of step 7's runtime is.
#ifndef TOOLS_TRACE_QUEUES_H_
#define TOOLS_TRACE_QUEUES_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "tools/trace/run.h"
#include "trace/hook.h"

namespace rt::trace {

/// The events of one task come in their true order, but those of two may not: a
/// thief reports after its steal, and the victim may have gone on by then. So a task
/// is found by its address, never by its position.
class Queues {
 public:
  static constexpr std::size_t kNamed = 8;  ///< A picture names so many at the front of a queue.

  /// Where the task was last put, even if it is on the move by now.
  [[nodiscard]] Line origin(Subject task) const {
    const auto spot = spots_.find(task);
    return spot == spots_.end() ? Line{} : spot->second.origin;
  }

  /// The oldest task there, or null.
  [[nodiscard]] Subject front(const Line& line) const {
    const auto found = lines_.find(line);
    if (found == lines_.end() || found->second.tasks.empty()) return nullptr;
    return found->second.tasks.begin()->second;
  }

  /// Moves the task to the back of `line`. Pictures call it `index`.
  void put(Subject task, Index index, const Line& line) {
    remove(task);
    spots_[task] = {index, line, line, ++tickets_};
    edit(line).emplace(tickets_, task);
  }

  /// A worker has the task in hand.
  void lift(Subject task) {
    const auto found = spots_.find(task);
    if (found == spots_.end()) return;
    Spot& spot = found->second;
    edit(spot.now).erase(spot.ticket);
    spot.now = {Place::kMoving};
    edit(spot.now).emplace(spot.ticket, task);
  }

  /// A worker's queue is taken from at the front only. So if this task has been
  /// taken, then so have all before it, whether or not their takers have said so.
  void lift_those_before(Subject task) {
    const auto found = spots_.find(task);
    if (found == spots_.end() || found->second.now.place != Place::kQueue) return;
    const Line line = found->second.now;
    while (front(line) != task) lift(front(line));
  }

  void remove(Subject task) {
    const auto node = spots_.extract(task);
    if (!node.empty()) edit(node.mapped().now).erase(node.mapped().ticket);
  }

  /// Every queue that has been used. Null if none has.
  [[nodiscard]] QueuePictures pictures() {
    if (pictures_ != nullptr || lines_.empty()) return pictures_;
    std::vector<std::shared_ptr<const Queue>> all;
    all.reserve(lines_.size());
    for (auto& [line, content] : lines_) {
      if (content.picture == nullptr) content.picture = draw(line, content.tasks);
      all.push_back(content.picture);
    }
    pictures_ = std::make_shared<const decltype(all)>(std::move(all));
    return pictures_;
  }

 private:
  using Tasks = std::map<std::int64_t, Subject>;  // By ticket, and so oldest first.

  struct Content {
    Tasks tasks;
    std::shared_ptr<const Queue> picture;  // Null after a change.
  };

  struct Spot {
    Index index = kNobody;
    Line origin;
    Line now;
    std::int64_t ticket = 0;
  };

  Tasks& edit(const Line& line) {
    Content& content = lines_[line];
    content.picture = nullptr;
    pictures_ = nullptr;
    return content.tasks;
  }

  [[nodiscard]] std::shared_ptr<const Queue> draw(const Line& line, const Tasks& tasks) const {
    Queue queue{line, std::ssize(tasks), {}};
    for (const auto& [ticket, task] : tasks) {
      if (queue.front.size() == kNamed) break;
      queue.front.push_back(spots_.at(task).index);
    }
    return std::make_shared<const Queue>(std::move(queue));
  }

  std::map<Line, Content> lines_;
  std::map<Subject, Spot> spots_;
  QueuePictures pictures_;  // Null after a change.
  std::int64_t tickets_ = 0;
};

}  // namespace rt::trace

#endif  // TOOLS_TRACE_QUEUES_H_
