// The headers that nearly every check parses, to be compiled once. None is the course's own, so
// none can be an exercise.
#ifndef TOOLS_BAZEL_PRECOMPILED_H_
#define TOOLS_BAZEL_PRECOMPILED_H_

// The templates that a header's inline functions use are instantiated again in every compile,
// precompiled or not. So GoogleTest comes without the dear parts that no check needs.
#define GOOGLETEST_INCLUDE_GTEST_GTEST_DEATH_TEST_H_
#define GOOGLETEST_INCLUDE_GTEST_GTEST_MATCHERS_H_
#define GOOGLETEST_INCLUDE_GTEST_GTEST_PARAM_TEST_H_
namespace testing::internal {
class DefaultDeathTestFactory;
class ParameterizedTestSuiteRegistry;
template <class TestClass>
class ParameterizedTestFactory;
}  // namespace testing::internal

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <concepts>
#include <condition_variable>
#include <coroutine>
#include <deque>
#include <exception>
#include <expected>
#include <functional>
#include <future>
#include <latch>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <queue>
#include <random>
#include <semaphore>
#include <set>
#include <source_location>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#endif  // TOOLS_BAZEL_PRECOMPILED_H_
