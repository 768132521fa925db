load("@rules_cc//cc:defs.bzl", "cc_binary")

# A learner's first check waits for this, so it is one translation unit and is not optimised.
cc_binary(
    name = "explain",
    srcs = ["main.cc"] + glob(["*.h"]),
    copts = [
        "-std=c++23",
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    visibility = ["//visibility:public"],
    deps = ["//tools/learn:text"],
)
