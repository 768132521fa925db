load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "trace_test",
    size = "small",
    srcs = [
        "script.h",
        "trace_test.cc",
    ],
    deps = [
        "//tools/cli",
        "//tools/trace",
        "//trace:hook",
        "@googletest//:gtest",
        "@googletest//:gtest_main",
    ],
)

cc_test(
    name = "demo_test",
    size = "small",
    srcs = ["demo_test.cc"],
    deps = [
        "//tools/cli",
        "//tools/demo",
        "//trace:hook",
        "@googletest//:gtest",
        "@googletest//:gtest_main",
    ],
)
