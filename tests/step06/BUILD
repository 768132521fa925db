load("//tools/bazel:checks.bzl", "checks")

checks(
    name = "step06",
    deps = ["//tests/kit:scripted_network"],
)
