load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:checks.bzl", "checks")

checks(name = "step04")

cc_library(
    name = "polled",
    testonly = True,
    hdrs = ["polled.h"],
    visibility = [
        "//tests/runtime:__pkg__",
        "//tests/step07:__pkg__",
    ],
    deps = [
        "//step02_future:lib",
        "//tests/kit",
    ],
)
