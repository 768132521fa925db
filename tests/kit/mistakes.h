// The mistakes that checks can name.
#ifndef TESTS_KIT_MISTAKES_H_
#define TESTS_KIT_MISTAKES_H_

#include <string_view>

namespace rt::kit {

/// A kind of mistake, as a report shows it. A check may define its own.
struct Mistake {
  std::string_view name;
  std::string_view rule{};
  std::string_view section{};  // Shown beside the exercise's own section.
};

inline constexpr std::string_view kContractSection = "step02_future/1-futures.md#the-contract";
inline constexpr std::string_view kWakerSection =
    "step02_future/2-wakers.md#the-waker-and-its-vtable";

inline constexpr Mistake kWrongResult{"a wrong result"};

inline constexpr Mistake kNoWakeArranged{
    "Pending with no wake arranged",
    "Whoever returns Pending has arranged for the latest waker to be woken.", kContractSection};

inline constexpr Mistake kOldWaker{
    "an old waker woken",
    "Each poll may bring a different waker, and only the latest one reaches the task.",
    kContractSection};

inline constexpr Mistake kPollAfterReady{
    "a poll after Ready", "A future gives its output once. Nobody polls it after that.",
    kContractSection};

inline constexpr Mistake kReadyTooSoon{
    "Ready too soon", "A poll may come at any time, so it is no sign that the wait is over.",
    kContractSection};

inline constexpr Mistake kNotReady{
    "Pending with nothing left to wait for",
    "A poll gets as far as it can, and returns Pending only when it has to wait.",
    kContractSection};

inline constexpr Mistake kLostWake{
    "a wake lost", "Whoever waits is told when the wait is over, however the two are timed.",
    "step01_threads/3-channels.md#the-lost-wake-up"};

inline constexpr Mistake kMovedAfterPoll{
    "a future moved after its first poll",
    "A future may point into itself once polled, so from then on it stays where it is.",
    "step02_future/4-box-and-pin.md#pin"};

inline constexpr Mistake kUsedAfterMove{
    "used after it was moved from", "What is left after a move may only be destroyed or assigned."};

inline constexpr Mistake kDroppedTooSoon{
    "a future thrown away",
    "Destroying a future cancels it, so one that returned Pending is kept for the next poll.",
    kContractSection};

inline constexpr Mistake kNotDestroyed{
    "a future never destroyed",
    "Destroying a future cancels it, and destroys every future and value that it owns.",
    kContractSection};

inline constexpr Mistake kWakerLeaked{
    "a waker leaked", "Every waker is released exactly once: by wake() or by its destructor.",
    kWakerSection};

inline constexpr Mistake kWakerFreedTwice{"a waker freed twice", kWakerLeaked.rule, kWakerSection};
inline constexpr Mistake kWakerUsedAfterRelease{"a waker used after its release", kWakerLeaked.rule,
                                                kWakerSection};

inline constexpr Mistake kSpinning{
    "waiting by spinning", "With nothing to do, sleep until told. Don't keep coming back to look.",
    "step02_future/3-block-on.md#sleeping-between-polls"};

inline constexpr Mistake kBlockedExecutor{
    "a blocked executor",
    "A poll never waits: it returns Pending, so that its thread can run other tasks.",
    kContractSection};

inline constexpr Mistake kDeadlock{
    "a deadlock", "A thread sleeps only for something that another thread is still able to do."};

inline constexpr Mistake kWakeUnderLock{
    "a wake with a lock held",
    "A waker runs someone else's code, which may poll at once. Unlock first, then wake."};

inline constexpr std::string_view kBytesRule =
    "Every byte passes once and in order, however few of them each call takes.";
inline constexpr Mistake kBytesRepeated{"bytes repeated", kBytesRule};
inline constexpr Mistake kBytesDropped{"bytes dropped", kBytesRule};
inline constexpr Mistake kWrongBytes{"wrong bytes"};

}  // namespace rt::kit

#endif  // TESTS_KIT_MISTAKES_H_
