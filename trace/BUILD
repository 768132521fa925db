load("@rules_cc//cc:defs.bzl", "cc_library")

# What given code calls. It is all that the steps' libraries know of tracing.
cc_library(
    name = "hook",
    hdrs = ["hook.h"],
    visibility = ["//visibility:public"],
)
