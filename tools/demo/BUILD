load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "demo",
    srcs = [
        "demo.cc",
        "last_words.cc",
        "last_words.h",
        "measure.cc",
        "tracing.cc",
    ],
    hdrs = [
        "demo.h",
        "measure.h",
        "tracing.h",
    ],
    linkopts = ["-pthread"],
    visibility = ["//visibility:public"],
    deps = [
        "//tools/cli",
        "//tools/trace",
        "//trace:hook",
    ],
)
