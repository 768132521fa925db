# Read by the pinned Bazel 7, and by Bazel 8. Bazel 9 reads MODULE.bazel instead.
workspace(name = "poll_by_poll")

load("//third_party:googletest.bzl", "googletest_repository")
load("//third_party:rule_stubs.bzl", "use_rule_stubs")

use_rule_stubs()

googletest_repository(name = "googletest")

# A load makes the very first command fetch GoogleTest, so no later one needs the network.
load("@googletest//:fetched.bzl", "fetched")

fetched()
