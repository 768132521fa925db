load("@rules_cc//cc:defs.bzl", "cc_library")

# What a learner's file may include beyond the steps.
cc_library(
    name = "not_started",
    hdrs = ["not_started.h"],
    visibility = ["//visibility:public"],
    deps = ["//tools/trace:hook"],
)
