load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "child_test",
    size = "small",
    srcs = ["child_test.cc"],
    deps = [
        "//tools/process",
        "@googletest//:gtest_main",
    ],
)
