load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:checks.bzl", "checks")

checks(
    name = "step05",
    deps = ["//tests/kit:scripted_network"],
)

cc_library(
    name = "socket_pair",
    testonly = True,
    hdrs = ["socket_pair.h"],
    visibility = ["//tests/step07:__pkg__"],
)
