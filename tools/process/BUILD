load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "process",
    hdrs = ["child.h"],
    visibility = [
        "//bench:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = ["//step05_server:descriptor"],
)
