#include "step06_coordination/wait_queue.h"

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>

#include "tests/kit/allocations.h"
#include "tests/kit/check.h"
#include "tests/kit/test_waker.h"

// Null unless the program is built with AddressSanitizer.
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void*, std::size_t);
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(const volatile void*, std::size_t);

namespace rt::step06::wait_queue_test {

using State = WaitNode::State;

constexpr kit::Mistake kWrongState{
    "a node in the wrong state",
    "push makes a node kQueued. remove makes a kQueued node kOut, and leaves any other as it is."};

constexpr kit::Mistake kBrokenLine{
    "a broken line", "The line holds the queued nodes and no others, in the order that they came."};

constexpr kit::Mistake kStaleLink{
    "a link to a node that has left",
    "A node may be destroyed once it is out, so neither its neighbours nor the queue point at it."};

/// A queue, its nodes by letter, and the line that they should form.
struct Scene {
  explicit Scene(std::string_view letters) {
    kit::step("the check makes a new queue");
    for (const char letter : letters) push(letter);
  }
  ~Scene() { empty_it(); }

  WaitNode& node(char letter) {
    if (!nodes[letter]) nodes[letter] = std::make_unique<WaitNode>();
    return *nodes[letter];
  }

  void push(char letter) {
    if (!line.contains(letter)) line += letter;
    tell(std::string("pushes ") + letter);
    queue.push(node(letter));
    expect_states();
  }

  void remove(char letter) {
    const bool queued = std::erase(line, letter) > 0;
    const State after = queued ? State::kOut : node(letter).state;
    tell(std::string("removes ") + letter);
    queue.remove(node(letter));
    kit::expect(node(letter).state == after, kWrongState,
                queued ? "remove did not make the node kOut."
                       : "remove changed the state of a node that wasn't queued.");
    expect_states();
  }

  void choose() {
    const char first = line.front();
    line.erase(0, 1);
    tell("calls choose_first");
    std::ignore = queue.choose_first();
    kit::expect(node(first).state == State::kChosen, kBrokenLine,
                std::string(1, first) + " has waited longest, but was not at the front.");
    expect_states();
  }

  void empty_it() {
    while (!line.empty()) choose();
  }

  void tell(const std::string& action) const {
    kit::step("the check " + action + ", which should leave [" + line + "]");
  }

  void expect_states() const {
    for (const auto& [letter, each] : nodes) {
      kit::expect((each->state == State::kQueued) == line.contains(letter), kWrongState,
                  std::string(1, letter) +
                      (line.contains(letter) ? " should be kQueued." : " should not be kQueued."));
      for (const char queued : line) {
        const WaitNode& other = *nodes.at(queued);
        if (line.contains(letter) || (other.previous != each.get() && other.next != each.get())) {
          continue;
        }
        kit::fail(kStaleLink, std::string(1, queued) + " still points at " + letter + ".");
      }
    }
    kit::expect(queue.empty() == line.empty(), kBrokenLine,
                line.empty() ? "Every node has left, but the queue is not empty."
                             : "The queue is empty, but should hold [" + line + "].");
  }

  std::map<char, std::unique_ptr<WaitNode>> nodes;
  WaitQueue queue;
  std::string line;
};

TEST(WaitQueue, IsFirstInFirstOut) {
  Scene scene("ABC");
  scene.choose();
  scene.push('D');
  scene.empty_it();
  scene.push('E');
  scene.push('F');
}

TEST(WaitQueue, LetsAQueuedNodeKeepItsPlace) {
  for (const char again : {'A', 'B', 'C'}) Scene("ABC").push(again);
  Scene("A").push('A');
}

TEST(WaitQueue, LetsANodeLeaveFromAnyPlace) {
  for (const std::string_view letters : {"A", "AB", "ABC"}) {
    for (const char leaver : letters) {
      Scene scene(letters);
      scene.remove(leaver);
      scene.push('D');
    }
  }
}

TEST(WaitQueue, KeepsNoLinkToANodeThatHasLeft) {
  const kit::Suspect suspect(kStaleLink, "the queue followed a link to a destroyed node.");
  for (const std::string_view leavers : {"AB", "BA", "BC", "CB", "CD", "DC", "AD", "DCBA"}) {
    Scene scene("ABCD");
    for (const char leaver : leavers) {
      scene.remove(leaver);
      kit::step(std::string("the check destroys ") + leaver);
      scene.nodes.erase(leaver);
    }
    scene.push('E');
  }
}

TEST(WaitQueue, LeavesAloneANodeThatIsNotQueued) {
  Scene("").remove('A');
  Scene scene("ABCDE");
  scene.remove('F');
  scene.choose();
  scene.remove('C');
  scene.remove('B');
  scene.remove('A');
  scene.remove('C');
  scene.push('G');
}

TEST(WaitQueue, TakesANodeBackAtTheEnd) {
  for (const char leaver : {'A', 'B', 'C'}) {
    Scene scene("ABC");
    scene.remove(leaver);
    scene.push(leaver);
  }
  Scene scene("ABC");
  scene.choose();
  scene.push('A');
  scene.remove('C');
  scene.remove('B');
  scene.choose();
  scene.push('C');
}

TEST(WaitQueue, DoesNotTouchTheWakers) {
  const kit::TestWaker account("A's waker");
  Scene scene("B");
  std::mutex mutex;
  std::unique_lock lock(mutex);
  scene.node('A').wakers.add_and_unlock(Waker::from_raw(account.raw()), lock);
  scene.push('A');
  scene.push('A');
  scene.remove('A');
  kit::expect(scene.node('A').wakers.take().size() == 1,
              {"a node's wakers touched",
               "The queue's owner holds a lock, so it alone wakes or drops them, afterwards."},
              "A had a waker before push and remove, and has none now.");
}

/// Under AddressSanitizer, any use of a hidden node ends the check.
void hide(WaitNode& node, bool hidden) {
  if (__asan_poison_memory_region == nullptr) return;
  (hidden ? __asan_poison_memory_region : __asan_unpoison_memory_region)(&node, sizeof(node));
}

TEST(WaitQueue, NeverWalksAlongTheLine) {
  Scene scene("ABCDEFGHI");
  WaitNode& middle = scene.node('E');
  const kit::Suspect suspect(
      {"a walk along the line", "A node knows its neighbours, and the queue knows both its ends."},
      "to remove E and push it again, the queue looked at B or H.");
  scene.line = "ABCDFGHIE";
  scene.tell("removes E and pushes it twice");
  for (const char far : {'B', 'H'}) hide(scene.node(far), true);
  const std::size_t before = kit::allocations;
  scene.queue.remove(middle);
  scene.queue.push(middle);
  scene.queue.push(middle);
  const bool allocated = kit::allocations != before;
  for (const char far : {'B', 'H'}) hide(scene.node(far), false);
  kit::expect(!allocated, {"an allocation", "The links are in the nodes, which the futures own."},
              "push or remove called operator new.");
}

}  // namespace rt::step06::wait_queue_test
