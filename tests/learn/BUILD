load("@rules_cc//cc:defs.bzl", "cc_test")

# The parts of the guide that need no Bazel and no terminal. ./ci tests the whole.
cc_test(
    name = "learn_test",
    size = "small",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//tools/learn:lib",
        "@googletest//:gtest_main",
    ],
)
